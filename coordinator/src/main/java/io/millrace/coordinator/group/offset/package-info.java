/** Committed offsets, and those that wait for a transaction to end. */
@NullMarked
package io.millrace.coordinator.group.offset;

import org.jspecify.annotations.NullMarked;
