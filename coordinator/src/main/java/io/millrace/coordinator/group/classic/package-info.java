/** Classic groups, whose members all stop and rejoin for each rebalance, and one of which shares out the work. */
@NullMarked
package io.millrace.coordinator.group.classic;

import org.jspecify.annotations.NullMarked;
