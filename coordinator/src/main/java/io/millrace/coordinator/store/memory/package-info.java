/** A store's rules with no I/O, which the embedded store and the simulated one share. */
@NullMarked
package io.millrace.coordinator.store.memory;

import org.jspecify.annotations.NullMarked;
