/** How a coordinator keeps its state in a partition of an internal topic. */
@NullMarked
package io.millrace.coordinator.journal;

import org.jspecify.annotations.NullMarked;
