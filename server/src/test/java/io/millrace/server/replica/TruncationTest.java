package io.millrace.server.replica;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.disk.SimulatedDisk;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.partition.PartitionLog;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class TruncationTest {
    @Test
    void aChangeOfRoleNeitherWaitsForATruncationNorStartsOnItsHalfCutLog() throws IOException {
        var id = new LogId(new UUID(1, 1), "t", 0);
        PartitionLog log = LogDirectory.open(
                        new SimulatedDisk(1), Path.of("/data"), InstantSource.system(), failure -> {}, Runnable::run)
                .openOrCreate(id, LogConfig.DEFAULT);
        for (int batch = 0; batch < 3; batch++) {
            log.appendAsLeader(
                    new RecordBatch(new BatchBuilder().add(0, null, null).build()), 0);
        }
        List<TopicIdPartition> due = new ArrayList<>();
        var host = new ReplicaHost(
                2,
                Duration.ofSeconds(1),
                () -> 0,
                () -> MetadataImage.EMPTY,
                Runnable::run,
                leader -> {},
                due::add,
                null);
        PartitionState following = PartitionState.initial(List.of(1, 2), 1);
        var replica = new Replica(LogIds.key(id), log, following, host, RoleListener.all(List.of()));
        replica.applyState(following);
        var follower = (Follower) replica.role();

        log.read(2, 3, 100, OversizePolicy.ALLOW_FIRST_BATCH)
                .onCut(() -> CompletableFuture.runAsync(() -> replica.applyState(following.ledBy(2)))
                        .orTimeout(1, MINUTES)
                        .join());
        assertThat(follower.truncate(new EpochEnd(0, 1))).isCompleted();

        assertThat(replica.role()).isEqualTo(Role.Idle.IDLE);
        assertThat(due).containsExactly(replica.key());
        replica.applyState(following.ledBy(2));
        assertThat(replica.role()).isInstanceOf(Leader.class);
        assertThat(log.endOffset()).isEqualTo(1);
    }
}
