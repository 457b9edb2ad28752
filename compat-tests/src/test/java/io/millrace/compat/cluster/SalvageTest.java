package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.metrics.Scrape;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** Damage that no replica can heal, in the partition that holds every group. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no such command")
class SalvageTest {
    private static final TopicPartition OFFSETS = new TopicPartition("__consumer_offsets", 0);
    private static final String SALVAGE = "topic salvage __consumer_offsets -p 0";

    @Test
    @LongRun
    void groupsReturnOnceTheOperatorGivesUpWhatEveryReplicaHasLost() {
        try (var cluster = Cluster.ofSize(3)
                        .set("offsets.topic.num.partitions", 1)
                        .set("log.scrub.interval.ms", 200)
                        .start();
                Admin admin = cluster.clients().admin()) {
            Topic topic = cluster.clients().createTopic(1, Map.of());
            commit(admin, "billing", topic, 1, "");
            commit(admin, "billing", topic, 2, "to be damaged");
            commit(admin, "audit", topic, 3, "");
            cluster.brokers().forEach(Broker::stop);
            for (Broker broker : cluster.brokers())
                Segments.flip(
                        broker, OFFSETS, new String(Segments.bytes(broker, OFFSETS), ISO_8859_1).indexOf("to be"));
            cluster.start();
            eventually().until(() -> Scrape.of(cluster.broker(1)).value("cluster_faulty_replicas") == 3);
            Broker leader = cluster.broker(leaderOf(admin));
            List<Broker> others = cluster.brokers().stream()
                    .filter(broker -> broker != leader)
                    .toList();

            assertThat(run(1, leader, "status")).contains("millrace " + SALVAGE);
            assertThat(run(1, leader, "group list")).contains("are missing");
            assertThat(run(1, others.get(0), SALVAGE)).contains("Broker " + leader.id() + " leads");
            assertThat(run(0, leader, SALVAGE + " --dry-run"))
                    .contains("billing", "Nothing was changed.")
                    .doesNotContain("audit");
            others.get(0).stop();
            assertThat(run(1, leader, SALVAGE))
                    .contains("Broker " + others.get(0).id() + " is down");
            assertThat(run(0, leader, SALVAGE + " --without " + others.get(0).id()))
                    .contains("billing", "are gone");
            others.get(0).start();

            eventually().until(() -> Scrape.of(leader).value("cluster_faulty_replicas") == 0);
            assertThat(committed(admin, "billing", topic)).isEqualTo(1);
            assertThat(committed(admin, "audit", topic)).isEqualTo(3);
            commit(admin, "billing", topic, 4, "");
            eventually().until(() -> Scrape.of(leader).value("cluster_under_replicated_partitions") == 0);
            leader.stop();
            assertThat(committed(admin, "billing", topic)).isEqualTo(4);
            assertThat(run(1, cluster.broker(leaderOf(admin)), "topic salvage nothing -p 0"))
                    .contains("does not exist");
        }
    }

    private static void commit(Admin admin, String group, Topic topic, long offset, String note) {
        get(admin.alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(offset, note)))
                .all());
    }

    private static long committed(Admin admin, String group, Topic topic) {
        return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(topic.partition(0))
                .offset();
    }

    private static int leaderOf(Admin admin) {
        return get(admin.describeTopics(List.of(OFFSETS.topic())).allTopicNames())
                .get(OFFSETS.topic())
                .partitions()
                .get(0)
                .leader()
                .id();
    }

    private static String run(int status, Broker broker, String words) {
        var builder = new ProcessBuilder(Checkout.millrace().toString());
        Collections.addAll(builder.command(), words.split(" ", -1));
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("MILLRACE_URL", broker.httpUrl());
        ChildProcess process = ChildProcess.start("millrace", builder);
        assertThat(process.awaitExit()).as(process::output).isEqualTo(status);
        return process.output();
    }
}
