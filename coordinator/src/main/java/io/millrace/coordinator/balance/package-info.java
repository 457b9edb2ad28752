/** Keeps brokers evenly loaded, and empties those that are being drained. */
@NullMarked
package io.millrace.coordinator.balance;

import org.jspecify.annotations.NullMarked;
