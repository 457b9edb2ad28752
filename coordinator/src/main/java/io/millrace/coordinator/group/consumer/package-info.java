/** KIP-848 groups: the broker sets each member a target, and moves it there through its heartbeats while the rest work on. */
@NullMarked
package io.millrace.coordinator.group.consumer;

import org.jspecify.annotations.NullMarked;
