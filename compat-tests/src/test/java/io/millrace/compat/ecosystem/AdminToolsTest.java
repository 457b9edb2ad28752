package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.Test;

/** The console tools that change and describe topics, settings, groups and features. */
@CompatTest
@Slow
class AdminToolsTest {
    private final Broker broker;
    private final Clients clients;
    private final Topic topic;
    private final String group = uniqueName("tools");

    AdminToolsTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(2, Map.of("retention.ms", "3600000"));
    }

    @Test
    void topicsGrowsDescribesAndDeletes() {
        run(Tool.TOPICS, "--alter --partitions 3 --topic " + topic.name());
        assertThat(run(Tool.TOPICS, "--describe --topic " + topic.name()))
                .contains("TopicId: " + topic.id(), "PartitionCount: 3", "retention.ms=3600000")
                .containsPattern("Partition: 2\\s+Leader: 1\\s+Replicas: 1\\s+Isr: 1");

        run(Tool.TOPICS, "--delete --topic " + topic.name());
        eventually().until(() -> !get(clients.admin().listTopics().names()).contains(topic.name()));
    }

    @Test
    void configsChangesATopic() {
        run(Tool.CONFIGS, "--alter --add-config segment.ms=60000 --delete-config retention.ms --topic " + topic.name());

        assertThat(run(Tool.CONFIGS, "--describe --topic " + topic.name()))
                .contains("DYNAMIC_TOPIC_CONFIG:segment.ms=60000")
                .doesNotContain("retention.ms");
    }

    @Test
    @LongRun
    void configsChangesAGroup() {
        run(Tool.CONFIGS, "--alter --add-config consumer.session.timeout.ms=50000 --group " + group);

        assertThat(run(Tool.CONFIGS, "--describe --entity-type groups"))
                .contains(group, "DYNAMIC_GROUP_CONFIG:consumer.session.timeout.ms=50000");
    }

    /** The value is the default, since other tests share this broker. */
    @Test
    void configsChangesABroker() {
        run(Tool.CONFIGS, "--alter --add-config compression.zstd.level=3 --broker 1");

        assertThat(run(Tool.CONFIGS, "--describe --broker 1"))
                .contains("DYNAMIC_BROKER_CONFIG:compression.zstd.level=3");
    }

    @Test
    void groupsAndConsumerGroupsShowALiveMember() {
        clients.fill(topic, 2);
        try (var member = clients.consumer(Map.of("group.id", group, "group.protocol", "consumer"))) {
            member.subscribe(List.of(topic.name()));
            Clients.poll(member, 2);

            assertThat(run(Tool.GROUPS, "--list")).containsPattern(group + " +Consumer +consumer");
            assertThat(run(Tool.CONSUMER_GROUPS, "--describe --members --verbose --group " + group))
                    .contains(member.groupMetadata().memberId(), topic.name() + ":0,1");
        }
    }

    @Test
    void consumerGroupsDeletesOffsetsAndGroups() {
        var offsets =
                Map.of(topic.partition(0), new OffsetAndMetadata(0), topic.partition(1), new OffsetAndMetadata(0));
        get(clients.admin().alterConsumerGroupOffsets(group, offsets).all());

        run(Tool.CONSUMER_GROUPS, "--delete-offsets --group %s --topic %s:0".formatted(group, topic.name()));
        assertThat(Committed.offsets(clients, group)).containsOnlyKeys(topic.partition(1));

        run(Tool.CONSUMER_GROUPS, "--delete --group " + group);
        assertThat(get(clients.admin().listGroups().all()))
                .extracting(GroupListing::groupId)
                .doesNotContain(group);
    }

    @Test
    void featuresShowsTheNewProtocols() {
        assertThat(run(Tool.FEATURES, "describe"))
                .containsPattern("group.version.*FinalizedVersionLevel: 1")
                .containsPattern("metadata.version.*FinalizedVersionLevel: 4.4-IV2")
                .containsPattern(
                        "streams.version.*SupportedMinVersion: 0.*SupportedMaxVersion: 1.*FinalizedVersionLevel: 1")
                .containsPattern("transaction.version.*FinalizedVersionLevel: 2");
    }

    private String run(Tool tool, String words) {
        var server = Stream.of("--bootstrap-server", broker.address());
        return tool.run(Stream.concat(server, Stream.of(words.split(" "))).toArray());
    }
}
