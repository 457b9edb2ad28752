package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.StreamsRequests;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.limits.QuotaRequests;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDir;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDirTopic;
import org.apache.kafka.common.message.AlterUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.CreatePartitionsRequestData;
import org.apache.kafka.common.message.CreatePartitionsRequestData.CreatePartitionsTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DescribeClientQuotasRequestData;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.ListConfigResourcesRequestData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.UnregisterBrokerRequestData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData.FeatureUpdateKey;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** For each API, a request that does real work at any version. A newly advertised API needs an entry here. */
public final class SampleRequests {
    private static final byte TOPIC_RESOURCE = 2;

    private final Broker broker;
    private final Clients clients;
    private final Topic topic;
    private final Map<ApiKeys, IntFunction<ApiMessage>> samples = new HashMap<>();

    public SampleRequests(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 1);
        // The first use of a group waits for its coordinator to load.
        groupWithOffset();
        addDataPath();
        addGroups();
        addAdministration();
        AclSamples.addTo(samples);
        new ShareSamples(broker, clients.createTopic(1, Map.of())).addTo(samples);
        new TransactionSamples(broker, clients.createTopic(1, Map.of())).addTo(samples);
    }

    public boolean covers(ApiKeys api) {
        return samples.containsKey(api);
    }

    public ApiMessage of(ApiKeys api, int version) {
        assertThat(samples).as("sample requests").containsKey(api);
        return samples.get(api).apply(version);
    }

    public Errors expectedError(ApiKeys api) {
        return switch (api) {
            case CREATE_ACLS, DESCRIBE_ACLS, DELETE_ACLS -> Errors.SECURITY_DISABLED;
            case UNREGISTER_BROKER -> Errors.BROKER_ID_NOT_REGISTERED;
            case SHARE_ACKNOWLEDGE -> Errors.SHARE_SESSION_NOT_FOUND;
            case ELECT_LEADERS -> Errors.ELECTION_NOT_NEEDED;
            case SASL_HANDSHAKE, SASL_AUTHENTICATE -> Errors.ILLEGAL_SASL_STATE;
            default -> Errors.NONE;
        };
    }

    private void addDataPath() {
        samples.put(ApiKeys.API_VERSIONS, version -> HandshakeTest.hello());
        samples.put(ApiKeys.SASL_HANDSHAKE, version -> new SaslHandshakeRequestData().setMechanism("PLAIN"));
        samples.put(ApiKeys.SASL_AUTHENTICATE, version -> new SaslAuthenticateRequestData());
        samples.put(ApiKeys.METADATA, version -> Requests.metadata(topic.name()));
        samples.put(ApiKeys.PRODUCE, version -> Requests.produce(topic, 0, Batches.of("v" + version)));
        samples.put(ApiKeys.FETCH, version -> Requests.fetch(topic, Requests.from(0, 0)));
        samples.put(ApiKeys.LIST_OFFSETS, version -> Requests.listOffsets(topic, 0, Requests.LATEST));
        samples.put(ApiKeys.OFFSET_FOR_LEADER_EPOCH, version -> Requests.endOfEpoch(topic, 0, 0));
        samples.put(ApiKeys.DELETE_RECORDS, version -> Requests.deleteRecords(topic, 0, 0));
        samples.put(ApiKeys.INIT_PRODUCER_ID, version -> Requests.initProducerId());
    }

    private void addGroups() {
        samples.put(
                ApiKeys.FIND_COORDINATOR,
                version -> version < 4
                        ? new FindCoordinatorRequestData().setKey(groupWithOffset())
                        : new FindCoordinatorRequestData().setCoordinatorKeys(List.of(groupWithOffset())));
        samples.put(ApiKeys.JOIN_GROUP, version -> withMember(RawMember::joinRequest));
        samples.put(ApiKeys.SYNC_GROUP, version -> withMember(member -> member.syncRequest(Map.of())));
        samples.put(ApiKeys.HEARTBEAT, version -> withMember(RawMember::heartbeatRequest));
        samples.put(ApiKeys.LEAVE_GROUP, version -> withMember(member -> member.leaveRequest(version)));
        samples.put(ApiKeys.OFFSET_COMMIT, version -> withMember(member -> member.commitRequest(topic, 1, 0)));
        samples.put(ApiKeys.OFFSET_FETCH, version -> RawMember.offsetFetchRequest(groupWithOffset(), topic, version));
        samples.put(
                ApiKeys.DESCRIBE_GROUPS,
                version -> new DescribeGroupsRequestData().setGroups(List.of(groupWithOffset())));
        samples.put(ApiKeys.LIST_GROUPS, version -> new ListGroupsRequestData());
        samples.put(
                ApiKeys.DELETE_GROUPS,
                version -> new DeleteGroupsRequestData().setGroupsNames(List.of(groupWithOffset())));
        samples.put(ApiKeys.OFFSET_DELETE, version -> deleteOffset());
        samples.put(ApiKeys.CONSUMER_GROUP_HEARTBEAT, version -> firstHeartbeat());
        samples.put(ApiKeys.CONSUMER_GROUP_DESCRIBE, version -> describeConsumerGroup());
        samples.put(ApiKeys.STREAMS_GROUP_HEARTBEAT, version -> joinStreamsGroup());
        samples.put(ApiKeys.STREAMS_GROUP_DESCRIBE, version -> describeStreamsGroup());
    }

    private void addAdministration() {
        samples.put(ApiKeys.DESCRIBE_CLIENT_QUOTAS, version -> new DescribeClientQuotasRequestData());
        samples.put(
                ApiKeys.ALTER_CLIENT_QUOTAS,
                version -> QuotaRequests.alter(
                                List.of(QuotaRequests.clientId("sample")),
                                QuotaRequests.set("producer_byte_rate", 1024))
                        .setValidateOnly(true));
        samples.put(ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS, version -> new DescribeUserScramCredentialsRequestData());
        samples.put(
                ApiKeys.ALTER_USER_SCRAM_CREDENTIALS,
                version -> new AlterUserScramCredentialsRequestData()
                        .setUpsertions(List.of(new AlterUserScramCredentialsRequestData.ScramCredentialUpsertion()
                                .setName("sample")
                                .setMechanism((byte) 1)
                                .setIterations(4096)
                                .setSalt(new byte[16])
                                .setSaltedPassword(new byte[32]))));
        samples.put(ApiKeys.DESCRIBE_CLUSTER, version -> new DescribeClusterRequestData());
        samples.put(ApiKeys.ALTER_REPLICA_LOG_DIRS, version -> {
            var directory = new AlterReplicaLogDir().setPath(broker.dataDir().toString());
            directory
                    .topics()
                    .add(new AlterReplicaLogDirTopic().setName(topic.name()).setPartitions(List.of(0)));
            var request = new AlterReplicaLogDirsRequestData();
            request.dirs().add(directory);
            return request;
        });
        samples.put(ApiKeys.DESCRIBE_LOG_DIRS, version -> new DescribeLogDirsRequestData().setTopics(null));
        samples.put(
                ApiKeys.DESCRIBE_TOPIC_PARTITIONS,
                version -> new DescribeTopicPartitionsRequestData()
                        .setTopics(
                                List.of(new DescribeTopicPartitionsRequestData.TopicRequest().setName(topic.name()))));
        samples.put(
                ApiKeys.DESCRIBE_CONFIGS,
                version -> new DescribeConfigsRequestData()
                        .setResources(List.of(new DescribeConfigsResource()
                                .setResourceType(TOPIC_RESOURCE)
                                .setResourceName(topic.name())
                                .setConfigurationKeys(null))));
        samples.put(ApiKeys.LIST_CONFIG_RESOURCES, version -> new ListConfigResourcesRequestData());
        samples.put(
                ApiKeys.ALTER_PARTITION_REASSIGNMENTS,
                version -> new AlterPartitionReassignmentsRequestData()
                        .setTopics(List.of(new ReassignableTopic()
                                .setName(topic.name())
                                .setPartitions(List.of(new ReassignablePartition().setReplicas(List.of(1)))))));
        samples.put(ApiKeys.LIST_PARTITION_REASSIGNMENTS, version -> new ListPartitionReassignmentsRequestData());
        samples.put(ApiKeys.CREATE_TOPICS, version -> createTopic());
        samples.put(ApiKeys.DELETE_TOPICS, this::deleteTopic);
        samples.put(ApiKeys.CREATE_PARTITIONS, version -> addPartition());
        samples.put(ApiKeys.ALTER_CONFIGS, version -> replaceSettings());
        samples.put(ApiKeys.INCREMENTAL_ALTER_CONFIGS, version -> changeSetting());
        samples.put(ApiKeys.ELECT_LEADERS, version -> electLeader());
        samples.put(ApiKeys.UPDATE_FEATURES, version -> keepFeatureLevel());
        samples.put(ApiKeys.DESCRIBE_QUORUM, version -> Requests.describeQuorum());
        samples.put(ApiKeys.UNREGISTER_BROKER, version -> new UnregisterBrokerRequestData().setBrokerId(99));
    }

    /** A request from the only member of a new, stable group. */
    private ApiMessage withMember(Function<RawMember, ApiMessage> request) {
        try (var member = new RawMember(broker, uniqueName("group"))) {
            member.join();
            member.sync(Map.of());
            return request.apply(member);
        }
    }

    private String groupWithOffset() {
        String group = uniqueName("group");
        var offsets = Map.of(topic.partition(0), new OffsetAndMetadata(1));
        get(clients.admin().alterConsumerGroupOffsets(group, offsets).all());
        return group;
    }

    private ApiMessage deleteOffset() {
        var request = new OffsetDeleteRequestData().setGroupId(groupWithOffset());
        request.topics()
                .add(new OffsetDeleteRequestTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(new OffsetDeleteRequestPartition())));
        return request;
    }

    private ConsumerGroupHeartbeatRequestData firstHeartbeat() {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(uniqueName("group"))
                .setMemberId(Uuid.randomUuid().toString())
                .setRebalanceTimeoutMs(60_000)
                .setSubscribedTopicNames(List.of(topic.name()))
                .setTopicPartitions(List.of());
    }

    private ApiMessage describeConsumerGroup() {
        var join = firstHeartbeat();
        try (var client = broker.connect()) {
            client.call(join, 1, ConsumerGroupHeartbeatResponseData.class);
        }
        return new ConsumerGroupDescribeRequestData().setGroupIds(List.of(join.groupId()));
    }

    private StreamsGroupHeartbeatRequestData joinStreamsGroup() {
        return StreamsRequests.join(uniqueName("group"), "member", StreamsRequests.reading("0", topic.name()));
    }

    /** The member has left, so that the group's state does not depend on the time. */
    private ApiMessage describeStreamsGroup() {
        var join = joinStreamsGroup();
        try (var client = broker.connect()) {
            client.call(join, 1, ApiMessage.class);
            client.call(StreamsRequests.heartbeat(join.groupId(), join.memberId(), -1), 1, ApiMessage.class);
        }
        return new StreamsGroupDescribeRequestData().setGroupIds(List.of(join.groupId()));
    }

    private static ApiMessage keepFeatureLevel() {
        var request = new UpdateFeaturesRequestData();
        request.featureUpdates()
                .add(new FeatureUpdateKey().setFeature("group.version").setMaxVersionLevel((short) 1));
        return request;
    }

    private static ApiMessage createTopic() {
        var request = new CreateTopicsRequestData();
        request.topics()
                .add(new CreatableTopic()
                        .setName(uniqueName("topic"))
                        .setNumPartitions(1)
                        .setReplicationFactor((short) 1));
        return request;
    }

    private ApiMessage deleteTopic(int version) {
        Topic doomed = clients.createTopic(1, Map.of());
        var request = new DeleteTopicsRequestData().setTimeoutMs(30_000);
        return version < 6
                ? request.setTopicNames(List.of(doomed.name()))
                : request.setTopics(List.of(new DeleteTopicState().setTopicId(doomed.id())));
    }

    private ApiMessage addPartition() {
        String name = clients.createTopic(1, Map.of()).name();
        var request = new CreatePartitionsRequestData().setTimeoutMs(30_000);
        request.topics()
                .add(new CreatePartitionsTopic().setName(name).setCount(2).setAssignments(null));
        return request;
    }

    private ApiMessage replaceSettings() {
        var resource = new AlterConfigsRequestData.AlterConfigsResource()
                .setResourceType(TOPIC_RESOURCE)
                .setResourceName(topic.name());
        resource.configs()
                .add(new AlterConfigsRequestData.AlterableConfig()
                        .setName("retention.ms")
                        .setValue("-1"));
        var request = new AlterConfigsRequestData();
        request.resources().add(resource);
        return request;
    }

    private ApiMessage changeSetting() {
        var resource = new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                .setResourceType(TOPIC_RESOURCE)
                .setResourceName(topic.name());
        resource.configs()
                .add(new IncrementalAlterConfigsRequestData.AlterableConfig()
                        .setName("retention.ms")
                        .setValue("-1"));
        var request = new IncrementalAlterConfigsRequestData();
        request.resources().add(resource);
        return request;
    }

    private ApiMessage electLeader() {
        var request = new ElectLeadersRequestData();
        request.topicPartitions()
                .add(new ElectLeadersRequestData.TopicPartitions()
                        .setTopic(topic.name())
                        .setPartitions(List.of(0)));
        return request;
    }
}
