package io.millrace.compat.link;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** The source changes while the link is down. It is a Millrace, which restarts sooner, and in a long run Apache Kafka. */
@Slow
@CompatTest
@MillraceOnly("Kafka has no links")
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LinkOutageTest {
    @AutoClose
    private Cluster source;

    @AutoClose
    private Cluster millrace;

    @BeforeAll
    void plan() {
        source = Cluster.ofSize(1)
                .product(Boolean.getBoolean("millrace.long") ? Product.KAFKA : Product.MILLRACE)
                .set("log.cleaner.backoff.ms", 50)
                .create();
        millrace = Cluster.ofSize(1).create();
    }

    @BeforeEach
    void start() {
        source.start();
        millrace.start();
    }

    @Test
    @LongRun
    void aDeadSourceHasUnknownLagAndCannotBeVerifiedOrPromoted() {
        Topic topic = source.clients().createTopic(1, Map.of());
        List<String> copied = source.clients().fill(topic, 100);
        LinkCli link = linkTo(topic);

        millrace.broker(1).kill();
        source.clients().fill(topic, 601);
        source.broker(1).kill();
        millrace.start();

        link.awaitProblem("cannot be reached");
        assertThat(link.run("status").failed()).contains("the lag is unknown").doesNotContain("caught up");
        assertThat(link.run("verify").failed()).contains("could not be compared", "cannot be reached");
        assertThat(link.run("promote", "--timeout", 0).failed())
                .contains("No topic was made writable", "cannot be reached");
        assertThat(millrace.clients().readValues(topic)).isEqualTo(copied);

        source.start();
        link.awaitCaughtUp();
        assertThat(millrace.clients().readValues(topic)).hasSize(701);
    }

    @Test
    void aLinkThatMayHaveMissedATombstoneAsksForAFreshCopy() {
        Clients there = source.clients();
        Clients here = millrace.clients();
        Topic topic = there.createTopic(
                1,
                Map.of(
                        "cleanup.policy",
                        "compact",
                        "segment.ms",
                        "50",
                        "min.cleanable.dirty.ratio",
                        "0",
                        "delete.retention.ms",
                        "200"));
        LinkCli link;
        try (var producer = there.producer(Map.of())) {
            get(producer.send(new ProducerRecord<>(topic.name(), "deleted", "value")));
            link = linkTo(topic);

            millrace.broker(1).kill();
            get(producer.send(new ProducerRecord<>(topic.name(), "deleted", null)));
            eventually().until(() -> {
                get(producer.send(new ProducerRecord<>(topic.name(), "kept", "value")));
                return !keysOf(there, topic).contains("deleted");
            });
        }
        millrace.start();

        link.awaitProblem("further behind than delete.retention.ms");
        assertThat(link.run("promote", "--timeout", 0).failed()).contains("Delete the topic here to copy it afresh");
        assertThat(keysOf(here, topic)).containsExactly("deleted");

        var longer = new AlterConfigOp(new ConfigEntry("delete.retention.ms", "600000"), AlterConfigOp.OpType.SET);
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic.name());
        get(there.admin()
                .incrementalAlterConfigs(Map.of(resource, List.of(longer)))
                .all());
        get(here.admin().deleteTopics(List.of(topic.name())).all());
        link.awaitCaughtUp();
        assertThat(keysOf(here, topic)).containsOnly("kept");
    }

    private LinkCli linkTo(Topic topic) {
        var link = new LinkCli(millrace.broker(1));
        link.create(source.bootstrap(), topic.name());
        link.awaitCaughtUp();
        return link;
    }

    private static List<String> keysOf(Clients clients, Topic topic) {
        return clients.readAll(topic).stream().map(ConsumerRecord::key).toList();
    }
}
