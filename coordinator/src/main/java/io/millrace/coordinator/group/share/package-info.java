/** Share groups (KIP-932): their members, and the stored state of the partitions that they read. */
@NullMarked
package io.millrace.coordinator.group.share;

import org.jspecify.annotations.NullMarked;
