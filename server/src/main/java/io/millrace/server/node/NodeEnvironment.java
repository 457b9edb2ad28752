package io.millrace.server.node;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.log.disk.Disk;
import io.millrace.log.journal.SyncJournal;
import io.millrace.server.common.PeerLoop;
import io.millrace.server.replica.tier.RemoteEnvironment;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * The store, disk, network and threads that a {@link Node} runs on, real or simulated.
 *
 * @param metadataLoop may wait for the disk; what its tasks throw must stop the broker
 * @param leaseLoop does nothing but keep the lease
 * @param diskThreads for work that waits for the disk
 * @param journals asked once for each log directory
 * @param diskResponds false while the disk is stuck
 */
public record NodeEnvironment(
        MetadataStore store,
        Disk disk,
        Loop metadataLoop,
        Loop leaseLoop,
        Supplier<PeerLoop> peerLoops,
        Executor diskThreads,
        Supplier<SyncJournal.Setup> journals,
        BooleanSupplier diskResponds,
        RemoteEnvironment remote,
        Random random) {}
