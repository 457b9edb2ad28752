package io.millrace.compat.admin;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.APPEND;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.DELETE;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SET;
import static org.apache.kafka.clients.admin.AlterConfigOp.OpType.SUBTRACT;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DEFAULT_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DYNAMIC_BROKER_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DYNAMIC_DEFAULT_BROKER_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
import static org.apache.kafka.clients.admin.ConfigEntry.ConfigSource.STATIC_BROKER_CONFIG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSynonym;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.clients.admin.ListConfigResourcesOptions;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.junit.jupiter.api.Test;

@CompatTest
class SettingsAdminTest {
    private static final ConfigResource BROKER = new ConfigResource(ConfigResource.Type.BROKER, "1");
    private static final ConfigResource ALL_BROKERS = new ConfigResource(ConfigResource.Type.BROKER, "");

    /** Every topic setting of Kafka 4.4.0's: its name, type and default. */
    private static final String TOPIC_SETTINGS = """
            cleanup.policy LIST delete
            compression.gzip.level INT -1
            compression.lz4.level INT 9
            compression.type STRING producer
            compression.zstd.level INT 3
            delete.retention.ms LONG 86400000
            errors.deadletterqueue.group.enable BOOLEAN false
            file.delete.delay.ms LONG 60000
            flush.messages LONG 9223372036854775807
            flush.ms LONG 9223372036854775807
            follower.replication.throttled.replicas LIST
            index.interval.bytes INT 4096
            leader.replication.throttled.replicas LIST
            local.retention.bytes LONG -2
            local.retention.ms LONG -2
            max.compaction.lag.ms LONG 9223372036854775807
            max.decompressed.message.bytes INT 2147483639
            max.message.bytes INT 1048588
            message.timestamp.after.max.ms LONG 3600000
            message.timestamp.before.max.ms LONG 9223372036854775807
            message.timestamp.type STRING CreateTime
            min.cleanable.dirty.ratio DOUBLE 0.5
            min.compaction.lag.ms LONG 0
            min.insync.replicas INT 1
            preallocate BOOLEAN false
            remote.copy.lag.bytes LONG -1
            remote.copy.lag.ms LONG 0
            remote.log.copy.disable BOOLEAN false
            remote.log.delete.on.disable BOOLEAN false
            remote.storage.enable BOOLEAN false
            retention.bytes LONG -1
            retention.ms LONG 604800000
            segment.bytes INT 1073741824
            segment.index.bytes INT 10485760
            segment.jitter.ms LONG 0
            segment.ms LONG 604800000
            unclean.leader.election.enable BOOLEAN false
            """;

    private Admin admin;

    @Test
    void aTopicHasEverySettingOfKafkas(Clients clients) {
        admin = clients.admin();
        assertThat(describe(topic(clients, Map.of())).entries())
                .map(entry -> (entry.name() + " " + entry.type() + " " + entry.value()).strip())
                .containsExactlyInAnyOrderElementsOf(TOPIC_SETTINGS.lines().toList());
        assertThatThrownBy(() -> describe(new ConfigResource(ConfigResource.Type.TOPIC, "absent")))
                .isInstanceOf(UnknownTopicOrPartitionException.class);
    }

    @Test
    void aBrokerShowsWhatItWasGivenAndWhatItWasNot(Clients clients) {
        admin = clients.admin();
        assertSetting(BROKER, "node.id", "1", STATIC_BROKER_CONFIG);
        assertSetting(BROKER, "log.retention.hours", "168", DEFAULT_CONFIG);
        assertSetting(BROKER, "log.retention.ms", null, DEFAULT_CONFIG);
        assertSetting(BROKER, "message.max.bytes", "1048588", DEFAULT_CONFIG);
        assertSetting(BROKER, "num.partitions", "1", DEFAULT_CONFIG);
        assertThat(describe(BROKER).get("node.id").isReadOnly()).isTrue();
        assertThat(describe(BROKER).get("message.max.bytes").isReadOnly()).isFalse();
    }

    @Test
    void aTopicsSettingsChangeOneByOne(Clients clients) {
        admin = clients.admin();
        ConfigResource topic = topic(clients, Map.of("retention.ms", "5000"));

        alter(topic, op(APPEND, "cleanup.policy", "compact"), op(SET, "segment.ms", " 60000 "));
        assertSetting(topic, "cleanup.policy", "delete,compact", DYNAMIC_TOPIC_CONFIG);
        assertSetting(topic, "segment.ms", "60000", DYNAMIC_TOPIC_CONFIG);
        assertSetting(topic, "retention.ms", "5000", DYNAMIC_TOPIC_CONFIG);

        alter(
                topic,
                op(SUBTRACT, "cleanup.policy", "delete"),
                op(DELETE, "retention.ms", null),
                op(DELETE, "remote.storage.enable", null));
        assertSetting(topic, "cleanup.policy", "compact", DYNAMIC_TOPIC_CONFIG);
        assertSetting(topic, "retention.ms", "604800000", DEFAULT_CONFIG);
    }

    @Test
    void oneBadChangeStopsAllThatCameWithIt(Clients clients) {
        admin = clients.admin();
        ConfigResource topic = topic(clients, Map.of());
        AlterConfigOp good = op(SET, "max.compaction.lag.ms", "10");

        for (AlterConfigOp bad : List.of(
                op(SET, "segment.bytes", "10"),
                op(SET, "no.such.setting", "1"),
                op(APPEND, "retention.ms", "1"),
                op(SET, "min.compaction.lag.ms", "11"))) {
            assertThatThrownBy(() -> alter(topic, good, bad))
                    .as("%s", bad)
                    .isInstanceOf(InvalidConfigurationException.class);
        }
        assertThatThrownBy(() -> alter(topic, good, op(SET, "retention.ms", null)))
                .isInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(() -> alter(topic, good, op(DELETE, "max.compaction.lag.ms", null)))
                .isInstanceOf(InvalidRequestException.class);
        assertSetting(topic, "max.compaction.lag.ms", "" + Long.MAX_VALUE, DEFAULT_CONFIG);
    }

    @Test
    void theOlderRequestReplacesAllSettings(Clients clients, Broker broker) {
        admin = clients.admin();
        ConfigResource topic = topic(clients, Map.of("retention.ms", "5000"));
        var resource = new AlterConfigsResource()
                .setResourceType(ConfigResource.Type.TOPIC.id())
                .setResourceName(topic.name());
        resource.configs().add(new AlterableConfig().setName("segment.ms").setValue("60000"));
        var request = new AlterConfigsRequestData();
        request.resources().add(resource);

        try (var client = broker.connect()) {
            for (int version = 0; version <= 2; version++) {
                assertThat(client.call(request, version, AlterConfigsResponseData.class)
                                .responses()
                                .get(0)
                                .errorCode())
                        .isZero();
            }
        }
        assertSetting(topic, "segment.ms", "60000", DYNAMIC_TOPIC_CONFIG);
        assertSetting(topic, "retention.ms", "604800000", DEFAULT_CONFIG);
    }

    @Test
    void aBrokerRefusesWhatItCannotChange(Clients clients) {
        admin = clients.admin();
        assertThatThrownBy(() -> alter(BROKER, op(SET, "log.retention.hours", "1")))
                .isInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(() -> alter(BROKER, op(SET, "message.max.bytes", "big")))
                .isInstanceOf(InvalidRequestException.class);
    }

    @Test
    @MillraceOnly("Kafka stores any name, whether or not it has an effect")
    void aBrokerRefusesWhatWouldHaveNoEffect(Clients clients) {
        admin = clients.admin();
        assertThatThrownBy(() -> alter(BROKER, op(SET, "num.io.threads", "9"))).hasMessageContaining("does not apply");
        assertThatThrownBy(() -> alter(BROKER, op(SET, "message.max.byte", "9")))
                .hasMessageContaining("Did you mean message.max.bytes?");
        assertThatThrownBy(() -> alter(BROKER, op(SET, "min.insync.replicas", "2")))
                .hasMessageContaining("--entity-default");
    }

    @Test
    void topicsAndBrokersAreListed(Clients clients) {
        ConfigResource topic = topic(clients, Map.of());
        assertThat(get(clients.admin()
                        .listConfigResources(Set.of(), new ListConfigResourcesOptions())
                        .all()))
                .contains(topic, BROKER);
        assertThat(get(clients.admin()
                        .listConfigResources(Set.of(ConfigResource.Type.BROKER), new ListConfigResourcesOptions())
                        .all()))
                .containsExactly(BROKER);
    }

    @Test
    @Slow
    void dynamicBrokerSettingsTakeEffectAndOutlastARestart() {
        try (var cluster = Cluster.ofSize(1).set("message.max.bytes", 900_000).start()) {
            admin = cluster.clients().admin();
            ConfigResource topic = topic(cluster.clients(), Map.of());
            assertSetting(topic, "max.message.bytes", "900000", STATIC_BROKER_CONFIG);

            alter(ALL_BROKERS, op(SET, "message.max.bytes", "800000"));
            assertSetting(topic, "max.message.bytes", "800000", DYNAMIC_DEFAULT_BROKER_CONFIG);
            assertSetting(ALL_BROKERS, "message.max.bytes", "800000", DYNAMIC_DEFAULT_BROKER_CONFIG);

            alter(BROKER, op(SET, "message.max.bytes", "100000"));
            assertSetting(topic, "max.message.bytes", "100000", DYNAMIC_BROKER_CONFIG);
            try (var producer = cluster.clients().producer(Map.of())) {
                var large = new ProducerRecord<String, String>(topic.name(), "x".repeat(200_000));
                assertThatThrownBy(() -> get(producer.send(large))).isInstanceOf(RecordTooLargeException.class);
            }

            cluster.broker(1).kill();
            cluster.start();
            assertThat(describe(topic).get("max.message.bytes").synonyms())
                    .map(ConfigSynonym::value)
                    .containsExactly("100000", "800000", "900000", "1048588");
        }
    }

    private static ConfigResource topic(Clients clients, Map<String, String> settings) {
        return new ConfigResource(
                ConfigResource.Type.TOPIC, clients.createTopic(1, settings).name());
    }

    private static AlterConfigOp op(OpType type, String name, String value) {
        return new AlterConfigOp(new ConfigEntry(name, value), type);
    }

    private void alter(ConfigResource resource, AlterConfigOp... changes) {
        get(admin.incrementalAlterConfigs(Map.of(resource, List.of(changes))).all());
    }

    private Config describe(ConfigResource resource) {
        return get(admin.describeConfigs(List.of(resource), new DescribeConfigsOptions().includeSynonyms(true))
                .values()
                .get(resource));
    }

    private void assertSetting(ConfigResource resource, String name, String value, ConfigSource source) {
        eventually()
                .untilAsserted(() -> assertThat(describe(resource).get(name))
                        .extracting(ConfigEntry::value, ConfigEntry::source)
                        .containsExactly(value, source));
    }
}
