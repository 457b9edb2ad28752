/** A partition's records in a bucket: the formats, and writing, reading and checking them. */
@NullMarked
package io.millrace.log.remote;

import org.jspecify.annotations.NullMarked;
