package io.millrace.compat.admin;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.FeatureUpdate;
import org.apache.kafka.clients.admin.FeatureUpdate.UpgradeType;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.UpdateFeaturesOptions;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.InvalidUpdateVersionException;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.Cursor;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTopicPartitionsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.MetadataResponseData.MetadataResponseTopic;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

/** Metadata, and the other requests that only describe. */
@CompatTest
class DescriptionsTest {
    private final Clients clients;
    private final Broker broker;

    DescriptionsTest(Clients clients, Broker broker) {
        this.clients = clients;
        this.broker = broker;
    }

    @Test
    void everyVersionOfMetadataNamesTheLeader() {
        Topic topic = clients.createTopic(2, Map.of());
        for (int version = 0; version <= 13; version++) {
            MetadataResponseData reply = call(asking(topic.name()), version);
            assertThat(reply.brokers().find(1).port()).isEqualTo(broker.port());
            assertThat(reply.topics().find(topic.name()).partitions())
                    .hasSize(2)
                    .allSatisfy(partition -> {
                        assertThat(partition.leaderId()).isEqualTo(1);
                        assertThat(partition.isrNodes()).containsExactly(1);
                    });
        }
    }

    @Test
    void anEmptyListMeansEveryTopicOnlyInVersionZero() {
        Topic topic = clients.createTopic(1, Map.of());
        assertThat(call(asking(), 0).topics().find(topic.name())).isNotNull();
        assertThat(call(asking(), 1).topics()).isEmpty();
        assertThat(call(asking().setTopics(null), 1).topics().find(topic.name()))
                .isNotNull();
    }

    @Test
    void aTopicIsFoundByItsId() {
        Topic topic = clients.createTopic(1, Map.of());
        var request = new MetadataRequestData()
                .setIncludeTopicAuthorizedOperations(true)
                .setTopics(Stream.of(topic.id(), Uuid.randomUuid())
                        .map(id -> new MetadataRequestTopic().setName(null).setTopicId(id))
                        .toList());

        var topics = call(request, 12).topics();
        assertThat(topics).map(DescriptionsTest::error).containsExactlyInAnyOrder(Errors.NONE, Errors.UNKNOWN_TOPIC_ID);
        assertThat(topics.find(topic.name()).topicAuthorizedOperations()).isEqualTo(3576);
        assertThat(call(request, 10).topics()).map(DescriptionsTest::error).containsOnly(Errors.INVALID_REQUEST);
    }

    @Test
    void askingCreatesATopicOnlyIfTheClientAllowsIt() {
        String name = uniqueName("asked");
        var topics = call(asking(name, "not legal").setAllowAutoTopicCreation(false), 9)
                .topics();
        assertThat(error(topics.find(name))).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(error(topics.find("not legal"))).isEqualTo(Errors.INVALID_TOPIC_EXCEPTION);
        assertThat(get(clients.admin().listTopics().names())).doesNotContain(name);

        eventually().until(() -> error(call(asking(name), 9).topics().find(name)) == Errors.NONE);
    }

    @Test
    @MillraceOnly("Kafka answers that the topic is unknown, and the client asks again")
    void aTopicMadeByAskingIsInTheSameReply() {
        String name = uniqueName("asked");
        assertThat(call(asking(name), 9).topics().find(name).partitions())
                .singleElement()
                .satisfies(partition -> assertThat(partition.leaderId()).isEqualTo(1));
    }

    @Test
    void partitionsAreDescribedAPageAtATime() {
        String stem = uniqueName("paged");
        clients.createTopic(new NewTopic(stem + "-a", 4, (short) 1));
        clients.createTopic(new NewTopic(stem + "-b", 3, (short) 1));
        var request = new DescribeTopicPartitionsRequestData()
                .setResponsePartitionLimit(2)
                .setTopics(Stream.of("-b", "-a")
                        .map(end -> new TopicRequest().setName(stem + end))
                        .toList());

        List<String> pages = new ArrayList<>();
        try (var client = broker.connect()) {
            do {
                var reply = client.call(request, 0, DescribeTopicPartitionsResponseData.class);
                var page = new StringBuilder();
                reply.topics()
                        .forEach(topic -> topic.partitions()
                                .forEach(partition -> page.append(topic.name().replace(stem, ""))
                                        .append(partition.partitionIndex())));
                pages.add(page.toString());
                var next = reply.nextCursor();
                request.setCursor(
                        next == null
                                ? null
                                : new Cursor().setTopicName(next.topicName()).setPartitionIndex(next.partitionIndex()));
            } while (request.cursor() != null);
        }
        assertThat(pages).containsExactly("-a0-a1", "-a2-a3", "-b0-b1", "-b2");
    }

    @Test
    void theClusterIsDescribed() {
        var cluster = clients.admin().describeCluster(new DescribeClusterOptions().includeAuthorizedOperations(true));
        assertThat(get(cluster.nodes())).containsExactly(new Node(1, Broker.HOST, broker.port()));
        assertThat(get(cluster.controller()).id()).isEqualTo(1);
        assertThat(get(cluster.clusterId()))
                .hasSize(22)
                .isEqualTo(call(asking(), 13).clusterId());
        assertThat(get(cluster.authorizedOperations()))
                .hasSize(7)
                .contains(AclOperation.CREATE, AclOperation.IDEMPOTENT_WRITE);
        assertThat(get(clients.admin().listPartitionReassignments().reassignments()))
                .isEmpty();
    }

    @Test
    void aFeatureIsDescribedAndCannotGoBeyondWhatIsBuilt() {
        String feature = "eligible.leader.replicas.version";
        var features = get(clients.admin().describeFeatures().featureMetadata());
        assertThat(features.finalizedFeatures().get(feature).maxVersionLevel()).isEqualTo((short) 1);

        var upgrade = Map.of(feature, new FeatureUpdate((short) 9, UpgradeType.UPGRADE));
        assertThatThrownBy(() -> get(clients.admin()
                        .updateFeatures(upgrade, new UpdateFeaturesOptions())
                        .all()))
                .isInstanceOf(InvalidUpdateVersionException.class);
    }

    private static MetadataRequestData asking(String... names) {
        return new MetadataRequestData()
                .setTopics(Stream.of(names)
                        .map(name -> new MetadataRequestTopic().setName(name))
                        .toList());
    }

    private static Errors error(MetadataResponseTopic topic) {
        return Errors.forCode(topic.errorCode());
    }

    private MetadataResponseData call(MetadataRequestData request, int version) {
        try (var client = broker.connect()) {
            return client.call(request, version, MetadataResponseData.class);
        }
    }
}
