/** Streams groups (KIP-1071): topologies, internal topics and tasks. */
@NullMarked
package io.millrace.coordinator.group.streams;

import org.jspecify.annotations.NullMarked;
