/** What the group coordinator keeps in __consumer_offsets, and its layout there, which is Kafka's. */
@NullMarked
package io.millrace.coordinator.group.record;

import org.jspecify.annotations.NullMarked;
