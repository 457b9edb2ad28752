package io.millrace.server.replica.manager;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.store.simulated.SimulatedStore;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.disk.SimulatedDisk;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.server.replica.LogIds;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.ReplicaHost;
import io.millrace.server.replica.Replicas;
import io.millrace.server.replica.RoleListener;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class LeaderReviewTest {
    private static final RoleListener NOBODY = RoleListener.all(List.of());

    private final SimulatedTime time = new SimulatedTime();
    private final Replicas replicas = new Replicas(new MetadataManager(new SimulatedStore(time, 1).connect(), time));
    private final LeaderReview review = new LeaderReview(replicas, NOBODY, () -> true, Duration.ofSeconds(1), time);
    private final LogDirectory logs = LogDirectory.open(
            new SimulatedDisk(1), Path.of("/data"), InstantSource.system(), failure -> {}, Runnable::run);

    /** A leader reads the clock when it is reviewed. */
    private final Set<Integer> reviewed = new HashSet<>();

    LeaderReviewTest() throws IOException {}

    @Test
    void leadersWithFollowersAreReviewedEveryTimeAndLoneOnesInTurn() throws IOException {
        for (int partition = 0; partition < 3_000; partition++) lead(partition, List.of(1));
        lead(3_000, List.of(1, 2));
        Replica grown = lead(3_001, List.of(1));
        grown.applyState(grown.state().withReplica(2));
        replicas.onStateApplied(grown);

        Set<Integer> ever = new HashSet<>();
        for (int run = 0; run < 4; run++) {
            reviewed.clear();
            review.run();
            assertThat(reviewed).contains(3_000, 3_001).hasSizeLessThanOrEqualTo(1_002);
            ever.addAll(reviewed);
        }
        assertThat(ever).hasSize(3_002);

        replicas.remove(grown.key());
        assertThat(replicas.replicated()).hasSize(1);
    }

    private Replica lead(int partition, List<Integer> nodeIds) throws IOException {
        var id = new LogId(new UUID(1, 1), "t", partition);
        var host = new ReplicaHost(
                1,
                Duration.ofSeconds(1),
                () -> {
                    reviewed.add(partition);
                    return 0;
                },
                () -> MetadataImage.EMPTY,
                Runnable::run,
                leader -> {},
                key -> {},
                null);
        PartitionState state = PartitionState.initial(nodeIds, 1);
        var replica = new Replica(LogIds.key(id), logs.openOrCreate(id, LogConfig.DEFAULT), state, host, NOBODY);
        replicas.add(replica);
        replica.applyState(state);
        replicas.onStateApplied(replica);
        return replica;
    }
}
