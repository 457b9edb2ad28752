package io.millrace.compat.bench;

import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.toMap;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;

/** Many groups committing as fast as they can. The requests are raw, since Java consumers would cost more than the broker. */
final class OffsetCommits {
    private static final int GROUPS = 32;
    private static final int PARTITIONS = 4;

    private record Outcome(long commits, Duration time) {}

    private OffsetCommits() {}

    static void measure(Stage stage) {
        Cluster cluster = stage.cluster(1);
        Duration time = stage.plan().runTime();
        try (var topic = new RunTopic(cluster, PARTITIONS, 1, Map.of())) {
            stage.warmUp(() -> run(cluster, topic.topic(), time).time());
            for (int i = 0; i < stage.plan().runs(); i++) {
                Outcome run = run(cluster, topic.topic(), time);
                stage.note(Figure.COMMITS_RATE, run.commits() * 1e9 / run.time().toNanos());
            }
        }
    }

    private static Outcome run(Cluster cluster, Topic topic, Duration maxTime) {
        Admin admin = cluster.clients().admin();
        var finish = new ProduceLane.Finish(maxTime, Long.MAX_VALUE);
        List<CommitLane> lanes = Stream.generate(() -> new CommitLane(Clients.uniqueName("commits"), topic, finish))
                .limit(GROUPS)
                .toList();
        // The admin client waits for each group's coordinator to load, which a lane would take for a refusal.
        var zeros = topic.partitions().stream().collect(toMap(each -> each, each -> new OffsetAndMetadata(0)));
        lanes.forEach(
                lane -> get(admin.alterConsumerGroupOffsets(lane.group(), zeros).all()));

        var ports = Collections.nCopies(GROUPS, cluster.broker(1).port());
        Duration time = Generator.drive(lanes, ports, Optional.empty());
        lanes.forEach(lane -> checkStored(admin, lane));
        return new Outcome(lanes.stream().mapToLong(CommitLane::committed).sum(), time);
    }

    private static void checkStored(Admin admin, CommitLane lane) {
        var stored = get(admin.listConsumerGroupOffsets(lane.group()).partitionsToOffsetAndMetadata());
        Audit.check("the number of a group's offsets", stored.size(), PARTITIONS);
        stored.values().forEach(each -> Audit.check("a committed offset", each.offset(), lane.committed()));
    }
}
