/** How the broker shares partitions among the members of a KIP-848 group. */
@NullMarked
package io.millrace.coordinator.group.assignor;

import org.jspecify.annotations.NullMarked;
