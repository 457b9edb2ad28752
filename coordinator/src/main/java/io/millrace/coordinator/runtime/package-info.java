/** Threads and time, as the state machines see them. */
@NullMarked
package io.millrace.coordinator.runtime;

import org.jspecify.annotations.NullMarked;
