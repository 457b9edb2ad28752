/** The metadata store of a single broker: memory, and one journal file. */
@NullMarked
package io.millrace.coordinator.store.embedded;

import org.jspecify.annotations.NullMarked;
