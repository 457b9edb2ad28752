/** Which records compaction keeps. The files that they are written to are the partition's business. */
@NullMarked
package io.millrace.log.compaction;

import org.jspecify.annotations.NullMarked;
