package io.millrace.server.replica;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What a replica needs of the broker around it. None of it blocks or calls back, so it may be used under a lock.
 *
 * @param disk for work that waits for the disk
 * @param isrChangeDue called when a leader has an ISR change to propose
 * @param roleDue called when a truncation that delayed a replica's new role has finished
 */
public record ReplicaHost(
        int nodeId,
        Duration maxLag,
        LongSupplier clockNs,
        Supplier<MetadataImage> image,
        Executor disk,
        Consumer<Leader> isrChangeDue,
        Consumer<TopicIdPartition> roleDue,
        RemoteLogs remote) {}
