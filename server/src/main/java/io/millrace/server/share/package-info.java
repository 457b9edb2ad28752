/** Delivers the records of the partitions that this broker leads to share groups. One loop owns all of it. */
@NullMarked
package io.millrace.server.share;

import org.jspecify.annotations.NullMarked;
