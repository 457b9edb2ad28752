/** The groups of one partition of __consumer_offsets, as one state machine. */
@NullMarked
package io.millrace.coordinator.group.shard;

import org.jspecify.annotations.NullMarked;
