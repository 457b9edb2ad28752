/** One partition's log: appends, reads, truncation, checkpoints, recovery and retention. */
@NullMarked
package io.millrace.log.partition;

import org.jspecify.annotations.NullMarked;
