package io.millrace.compat.link;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.ecosystem.Jvm;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Millrace takes over Kafka's address under consumers that have seen a high leader epoch there, and keep running. */
@Slow
@CompatTest
@MillraceOnly("Kafka has no links")
@LongRun
class RunningClientsTest {
    private static final int EPOCH = 50;

    @AutoClose
    private final Cluster kafka = Cluster.ofSize(2).product(Product.KAFKA).start();

    @AutoClose
    private final Cluster millrace = Cluster.ofSize(1).start();

    @Test
    void theyNeitherHangNorRewind() {
        Clients source = kafka.clients();
        Topic topic = source.createTopic(new NewTopic("events", Map.of(0, List.of(1, 2))));
        raiseEpoch(topic);
        List<String> expected = new ArrayList<>(source.fill(topic, 100));
        String address = kafka.broker(1).address();
        String main = RunningConsumer.class.getName();

        try (var older = Jvm.withKafka("3.9.1").start("consumer", main, address, topic.name(), "older");
                var current = Jvm.withStreams().start("consumer", main, address, topic.name(), "current");
                var kcat = Tool.KCAT.start(
                        "-b",
                        address,
                        "-G",
                        "kcat",
                        "-uqE",
                        "-X",
                        "auto.offset.reset=earliest",
                        "-X",
                        "auto.commit.interval.ms=100",
                        topic.name())) {
            for (String group : List.of("older", "current", "kcat")) awaitCommit(group, topic.partition(0), 100);
            var link = new LinkCli(millrace.broker(1));
            link.create(address, ".*");
            assertThat(link.promote()).contains("still has members on the source");

            kafka.brokers().forEach(Broker::kill);
            Broker broker = millrace.broker(1);
            broker.stop();
            broker.listen("OWN", "PLAINTEXT")
                    .set("listeners", "PLAINTEXT://" + address + ",OWN://" + broker.address())
                    .start();
            expected.addAll(millrace.clients().fill(topic, 10));

            for (ChildProcess consumer : List.of(older, current, kcat))
                eventually()
                        .untilAsserted(() ->
                                assertThat(consumer.stdout().lines().toList()).isEqualTo(expected));
        }
    }

    private void raiseEpoch(Topic topic) {
        Admin admin = kafka.clients().admin();
        TopicPartition partition = topic.partition(0);
        try (var view = new RawPartition(kafka.broker(1), topic)) {
            for (int leader = 2; view.leaderEpoch() < EPOCH; leader = 3 - leader) {
                int before = view.leaderEpoch();
                var order = new NewPartitionReassignment(List.of(leader, 3 - leader));
                get(admin.alterPartitionReassignments(Map.of(partition, Optional.of(order)))
                        .all());
                eventually().until(() -> {
                    get(admin.electLeaders(ElectionType.PREFERRED, Set.of(partition))
                            .partitions());
                    return view.leaderEpoch() > before;
                });
            }
        }
    }

    private void awaitCommit(String group, TopicPartition partition, long offset) {
        Admin admin = kafka.clients().admin();
        eventually()
                .until(
                        () -> get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                                .get(partition),
                        commit -> commit != null && commit.offset() == offset);
    }
}
