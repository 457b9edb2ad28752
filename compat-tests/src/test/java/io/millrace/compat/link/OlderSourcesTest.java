package io.millrace.compat.link;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.ecosystem.Committed;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.quota.ClientQuotaFilter;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Links from older releases of Apache Kafka. */
@Slow
@CompatTest
@MillraceOnly("Kafka has no links")
@LongRun
class OlderSourcesTest {
    private static final TopicPartition EVENTS = new TopicPartition("events", 0);

    @AutoClose
    private final Cluster millrace = Cluster.ofSize(1).start();

    private final Clients copy = millrace.clients();
    private final LinkCli link = new LinkCli(millrace.broker(1));

    @ParameterizedTest
    @ValueSource(strings = {"2.8.2", "3.9.1", "4.0.2"})
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    void recordsSettingsOffsetsAndQuotasAreMoved(String version) throws IOException {
        try (var kafka = new KafkaRelease(version);
                var source = Admin.create(Map.of("bootstrap.servers", kafka.address))) {
            String limit =
                    version.startsWith("4") ? "message.timestamp.before.max.ms" : "message.timestamp.difference.max.ms";
            get(source.createTopics(List.of(
                            new NewTopic("events", 1, (short) 1).configs(Map.of(limit, "3600000")),
                            new NewTopic("table", 1, (short) 1).configs(Map.of("cleanup.policy", "compact"))))
                    .all());
            transact(kafka.address, "first");
            get(source.deleteRecords(Map.of(EVENTS, RecordsToDelete.beforeOffset(1)))
                    .all());
            get(source.alterConsumerGroupOffsets("readers", Map.of(EVENTS, new OffsetAndMetadata(2, "note")))
                    .all());
            var client = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, "reports"));
            var rate = new ClientQuotaAlteration.Op("consumer_byte_rate", 5e6);
            get(source.alterClientQuotas(List.of(new ClientQuotaAlteration(client, List.of(rate))))
                    .all());

            assertThat(link.run("create", "--from", kafka.address).succeeded()).contains("2 topic(s)", "1 group(s)");
            transact(kafka.address, "second");
            if (version.equals("2.8.2")) anOldFormatIsNamedAndCanBeDeleted(kafka, source);
            link.run("verify").succeeded();
            link.promote();
            assertThat(get(copy.admin()
                            .describeClientQuotas(ClientQuotaFilter.all())
                            .entities()))
                    .containsKey(client);
        }
        transact(millrace.bootstrap(), "third");

        assertThat(Committed.values(copy, copied("events")))
                .containsExactly("first-2", "second-1", "second-2", "third-1", "third-2");
        assertThat(get(copy.admin().listConsumerGroupOffsets("readers").partitionsToOffsetAndMetadata()))
                .isEqualTo(Map.of(EVENTS, new OffsetAndMetadata(2, "note")));
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, "events");
        var settings =
                get(copy.admin().describeConfigs(List.of(resource)).all()).get(resource);
        assertThat(settings.get("retention.ms").value())
                .isEqualTo("" + Duration.ofDays(90).toMillis());
        assertThat(settings.get("message.timestamp.before.max.ms").value()).isEqualTo("3600000");
    }

    /** The topic has two records of magic 1 and then one of magic 2, as after an upgrade. */
    private void anOldFormatIsNamedAndCanBeDeleted(KafkaRelease kafka, Admin source) {
        String format = "message.format.version";
        var partition = new TopicPartition("ancient", 0);
        get(source.createTopics(List.of(new NewTopic("ancient", 1, (short) 1).configs(Map.of(format, "0.10.2"))))
                .all());
        try (var producer = copy.producer(Map.of("bootstrap.servers", kafka.address, "enable.idempotence", false))) {
            for (String value : List.of("old-1", "old-2")) get(producer.send(new ProducerRecord<>("ancient", value)));
            link.awaitProblem(
                    "ancient-0: The source's batches from offset 0 cannot be stored: They are in message format 1");
            assertThat(link.run("promote", "--timeout", 0).failed()).contains("message format 1");
            assertThat(Committed.values(copy, copied("events"))).contains("second-2");

            var upgrade = new AlterConfigOp(new ConfigEntry(format, null), AlterConfigOp.OpType.DELETE);
            var resource = new ConfigResource(ConfigResource.Type.TOPIC, "ancient");
            get(source.incrementalAlterConfigs(Map.of(resource, List.of(upgrade)))
                    .all());
            get(source.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(2)))
                    .all());
            link.awaitCaughtUp();
            get(producer.send(new ProducerRecord<>("ancient", "new")));
        }
        link.awaitCaughtUp();
        assertThat(copy.readAll(copied("ancient")))
                .map(record -> record.offset() + " " + record.value())
                .containsExactly("2 new");
    }

    /** Commits two values to each topic, and aborts a third. */
    private void transact(String servers, String stem) {
        try (var producer = copy.producer(
                Map.of("bootstrap.servers", servers, "transactional.id", "writer", "compression.type", "lz4"))) {
            producer.initTransactions();
            for (List<String> values : List.of(List.of(stem + "-1", stem + "-2"), List.of("aborted"))) {
                producer.beginTransaction();
                Stream.of("events", "table")
                        .flatMap(topic -> values.stream().map(value -> new ProducerRecord<>(topic, "key", value)))
                        .map(producer::send)
                        .toList()
                        .forEach(Patience::get);
                if (values.contains("aborted")) producer.abortTransaction();
                else producer.commitTransaction();
            }
        }
    }

    private Topic copied(String name) {
        return new Topic(name, copy.describe(name).topicId(), 1);
    }
}
