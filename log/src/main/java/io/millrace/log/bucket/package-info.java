/** Object storage, and its implementation on a directory. */
@NullMarked
package io.millrace.log.bucket;

import org.jspecify.annotations.NullMarked;
