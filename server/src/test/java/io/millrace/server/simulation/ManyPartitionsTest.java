package io.millrace.server.simulation;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.record.Topic;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** What each further partition costs a single broker, in counts. */
@ExtendWith(QuietLogs.class)
class ManyPartitionsTest {
    private record Costs(
            long creatingCommits, long creatingSyncs, long idleTasks, long restartCommits, long restartSyncs) {}

    @Test
    void idlePartitionsAddNoTaskNoSyncAndFewCommits() {
        Costs few = costsOf(1);
        Costs many = costsOf(300);

        assertThat(many.creatingCommits()).isEqualTo(few.creatingCommits());
        assertThat(many.creatingSyncs()).isEqualTo(few.creatingSyncs());
        assertThat(many.idleTasks()).isLessThan(few.idleTasks() * 11 / 10);
        // A commit has room for at least a block of partitions, and each may lose its leader and get it back.
        assertThat(many.restartCommits()).isLessThanOrEqualTo(few.restartCommits() + 2 * 3);
        assertThat(many.restartSyncs()).isLessThan(few.restartSyncs() + 30);
    }

    private static Costs costsOf(int partitions) {
        var cluster = new Cluster(new Random(1), new Profile(1, ofSeconds(2), ofSeconds(1), 1, 1 << 20, false, false));
        Machine machine = cluster.machine(1);
        var admin = new MetadataManager(cluster.store.connect(), cluster.time);
        admin.start();
        machine.start();
        cluster.run(ofSeconds(2));

        long revision = admin.image().revision();
        long syncs = machine.disk.syncCount();
        Topic topic = TopicRules.topic(
                new Uuid(1, 1), "t", Collections.nCopies(partitions, List.of(1)), 1, TopicRules.Flush.IN_BACKGROUND);
        var created =
                admin.update(image -> new MetadataUpdate(image).putTopic(topic).yielding(true));
        cluster.run(ofSeconds(2));
        assertThat(created).isCompleted();
        long creatingCommits = admin.image().revision() - revision;
        long creatingSyncs = machine.disk.syncCount() - syncs;

        long steps = cluster.tally.get(Tally.Count.STEPS);
        cluster.run(ofSeconds(10));
        long idleTasks = cluster.tally.get(Tally.Count.STEPS) - steps;

        revision = admin.image().revision();
        syncs = machine.disk.syncCount();
        machine.crash();
        machine.start();
        cluster.run(ofSeconds(6));
        assertThat(machine.process().orElseThrow().node.replicas().all())
                .hasSize(partitions)
                .allMatch(replica -> replica.state().leader() == 1);
        return new Costs(
                creatingCommits,
                creatingSyncs,
                idleTasks,
                admin.image().revision() - revision,
                machine.disk.syncCount() - syncs);
    }
}
