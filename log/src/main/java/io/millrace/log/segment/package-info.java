/** The files of a partition's folder: segments, their indexes, and the caches that keep a bounded number open. */
@NullMarked
package io.millrace.log.segment;

import org.jspecify.annotations.NullMarked;
