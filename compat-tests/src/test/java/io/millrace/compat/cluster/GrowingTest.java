package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartitionInfo;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A cluster's whole life, with clients at work throughout and no placement by hand. */
@CompatTest
@Slow
@MillraceOnly("moves nothing unless it is told to")
class GrowingTest {
    @AutoClose
    private final Cluster cluster =
            Cluster.ofSize(1).configure(GrowingTest::interruptFetch).start();

    private final Clients clients = cluster.clients();

    @Test
    @LongRun
    void oneBrokerGrowsToThreeThenFourAndDrainsBackToThree() {
        Topic orders = clients.createTopic(12, Map.of());
        try (var load = Load.steady(clients, orders)) {
            cluster.growUp();
            add(2, 3);
            awaitEven(List.of(1, 2, 3));
            load.awaitProgress();

            Topic copied = clients.createTopic(new NewTopic("copied", Optional.of(12), Optional.of((short) 3)));
            List<String> written = clients.fill(copied, 120);
            ChildProcess refused = cli("drain", 3);
            assertThat(refused.awaitExit()).isEqualTo(1);
            assertThat(refused.output()).contains("The topic copied has 3 replicas");

            add(4);
            awaitEven(List.of(1, 2, 3, 4));
            load.awaitProgress();

            ChildProcess drain = cli("drain", 1);
            assertThat(drain.awaitSuccess()).contains("Broker 1 is empty");
            assertThat(drain.output()).containsPattern("\\[#{30}] (\\d+) of \\1 replicas moved");
            cluster.broker(1).stop();
            awaitEven(List.of(2, 3, 4));
            load.awaitProgress();
            load.verify();

            // A dead broker's replicas are made again, except those of which it had the only copy.
            add(5);
            cluster.broker(4).kill();
            ChildProcess stuck = cli("drain", 4);
            assertThat(stuck.awaitExit()).isEqualTo(1);
            assertThat(stuck.output()).contains("have no leader to be copied from");
            eventually()
                    .untilAsserted(() -> assertThat(
                                    clients.describe(copied.name()).partitions())
                            .allSatisfy(partition ->
                                    assertThat(partition.isr()).map(Node::id).containsExactlyInAnyOrder(2, 3, 5)));
            assertThat(clients.readValues(copied)).containsExactlyInAnyOrderElementsOf(written);
            assertThat(cli("undrain", 4).awaitSuccess()).contains("takes replicas again");
        }
    }

    private static void interruptFetch(Broker broker) {
        broker.set("balancer.interval.ms", 1000).set("leader.imbalance.check.interval.seconds", 1);
    }

    private void add(int... nodeIds) {
        List<Broker> added = new ArrayList<>();
        for (int nodeId : nodeIds) added.add(cluster.addBroker(nodeId));
        added.forEach(GrowingTest::interruptFetch);
        added.forEach(Broker::launch);
        added.forEach(Broker::awaitReady);
    }

    private void awaitEven(List<Integer> nodeIds) {
        eventually().ignoreExceptions().untilAsserted(() -> {
            assertThat(get(clients.admin().listPartitionReassignments().reassignments()))
                    .isEmpty();
            List<TopicPartitionInfo> partitions = allPartitions();
            assertThat(partitions)
                    .allMatch(partition ->
                            partition.isr().size() == partition.replicas().size());
            Map<Integer, Long> replicas =
                    even(partitions.stream().flatMap(partition -> partition.replicas().stream()), nodeIds);
            Map<Integer, Long> leaders = even(partitions.stream().map(TopicPartitionInfo::leader), nodeIds);
            System.out.println("[balance] replicas " + replicas + ", leaders " + leaders);
        });
    }

    private static Map<Integer, Long> even(Stream<Node> nodes, List<Integer> nodeIds) {
        Map<Integer, Long> counts = nodes.collect(groupingBy(Node::id, TreeMap::new, counting()));
        double mean =
                counts.values().stream().mapToLong(Long::longValue).average().orElseThrow();
        assertThat(counts).containsOnlyKeys(nodeIds);
        assertThat(counts.values()).allMatch(count -> Math.abs(count - mean) <= mean / 10);
        return counts;
    }

    private List<TopicPartitionInfo> allPartitions() {
        var names = get(clients.admin()
                .listTopics(new ListTopicsOptions().listInternal(true))
                .names());
        return get(clients.admin().describeTopics(names).allTopicNames()).values().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }

    private ChildProcess cli(Object... words) {
        List<String> command = new ArrayList<>(List.of(Checkout.millrace().toString(), "broker"));
        Stream.of(words).map(Object::toString).forEach(command::add);
        command.addAll(List.of("--url", cluster.broker(2).httpUrl()));
        return ChildProcess.start("millrace-broker", new ProcessBuilder(command));
    }
}
