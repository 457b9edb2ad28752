package io.millrace.compat.acl;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.common.acl.AclOperation.ALL;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.protocol.Errors.CLUSTER_AUTHORIZATION_FAILED;
import static org.apache.kafka.common.protocol.Errors.TOPIC_AUTHORIZATION_FAILED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.acl.Secured.User;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.RawProducer;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.DescribeConsumerGroupsOptions;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsRequestData.DeleteTopicState;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeTopicPartitionsRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a user who has some rights, and lacks others, is told. */
@CompatTest
@Slow
class AclAnswersTest {
    private static Secured secured;

    private final String stem = uniqueName("answers") + "-";
    private final Topic mine = secured.topic(stem + "mine");
    private final Topic theirs = secured.topic(stem + "theirs");
    private final Topic absent = new Topic(stem + "absent", Uuid.randomUuid(), 1);

    @BeforeAll
    static void start() {
        secured = new Secured(Cluster.ofSize(1));
    }

    @AfterAll
    static void stop() {
        secured.close();
    }

    @Test
    void aProduceIsRefusedTopicByTopicAndWritesNothingWhereItIs() {
        var request = Requests.produce(mine, 0, Batches.of("a"));
        for (Topic other : List.of(theirs, absent))
            request.topicData()
                    .add(Requests.produce(other, 0, Batches.of("b"))
                            .topicData()
                            .iterator()
                            .next()
                            .duplicate());

        var reply = secured.user(Rule.topic(WRITE, mine.name())).call(request, 12, ProduceResponseData.class);

        assertThat(reply.responses().stream()
                        .collect(Collectors.toMap(
                                topic -> topic.name(),
                                topic -> Errors.forCode(
                                        topic.partitionResponses().get(0).errorCode()))))
                .isEqualTo(Map.of(
                        mine.name(),
                        Errors.NONE,
                        theirs.name(),
                        TOPIC_AUTHORIZATION_FAILED,
                        absent.name(),
                        TOPIC_AUTHORIZATION_FAILED));
        assertThat(secured.root().endOffsets(mine)).containsValue(1L);
        assertThat(secured.root().endOffsets(theirs)).containsValue(0L);
    }

    @Test
    void aDeletionIsRefusedTopicByTopic() {
        User user = secured.user(
                Rule.topic(ALL, mine.name()), Rule.topic(DESCRIBE, stem).prefixed());
        var request = new DeleteTopicsRequestData()
                .setTimeoutMs(30_000)
                .setTopicNames(List.of(mine.name(), theirs.name(), absent.name()));

        var replies = user.call(request, 5, DeleteTopicsResponseData.class).responses();

        assertThat(request.topicNames().stream()
                        .map(name -> Errors.forCode(replies.find(name).errorCode())))
                .containsExactly(Errors.NONE, TOPIC_AUTHORIZATION_FAILED, Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(secured.root().endOffsets(theirs)).hasSize(1);
    }

    @Test
    void aHiddenTopicIsAnsweredJustAsOneThatDoesNotExist() {
        Map<Function<Topic, ApiMessage>, Integer> requests = Map.of(
                topic -> Requests.metadata(topic.name()), 12,
                topic -> Requests.produce(topic, 7, Batches.of("a")), 12,
                topic -> Requests.fetch(topic, Requests.from(0, 0).setCurrentLeaderEpoch(9)), 12,
                topic -> Requests.listOffsets(topic, 0, Requests.LATEST), 9,
                topic -> Requests.endOfEpoch(topic, 0, 0), 4,
                topic -> Requests.deleteRecords(topic, 0, 0), 2,
                topic -> new DeleteTopicsRequestData().setTimeoutMs(30_000).setTopicNames(List.of(topic.name())), 5,
                topic -> creation(topic.name()), 7);
        try (var client = secured.user().connect()) {
            requests.forEach(
                    (request, version) -> assertThat(client.call(request.apply(theirs), version, ApiMessage.class)
                                    .toString()
                                    .replace(theirs.name(), absent.name()))
                            .isEqualTo(client.call(request.apply(absent), version, ApiMessage.class)
                                    .toString()));
        }
    }

    @Test
    void anIdDoesNotGiveAwayItsName() {
        User user = secured.user();
        var describe = new MetadataRequestData()
                .setTopics(List.of(new MetadataRequestTopic().setName(null).setTopicId(theirs.id())));
        var delete = new DeleteTopicsRequestData()
                .setTimeoutMs(30_000)
                .setTopics(List.of(new DeleteTopicState().setTopicId(theirs.id())));

        Map.<ApiMessage, Integer>of(describe, 12, delete, 6).forEach((request, version) -> {
            ApiMessage reply = user.call(request, version, ApiMessage.class);
            assertThat(Secured.errorsIn(reply)).containsExactly(TOPIC_AUTHORIZATION_FAILED);
            assertThat(reply.toString()).doesNotContain(theirs.name());
        });
        assertThat(user.errorsOf(Requests.produce(absent, 0, Batches.of("a")), 13))
                .containsExactly(Errors.UNKNOWN_TOPIC_ID);
    }

    @Test
    void askingAboutATopicCreatesItOnlyForOneWhoMayCreateIt() {
        User user = secured.user(Rule.topic(DESCRIBE, absent.name()));
        assertThat(user.errorsOf(Requests.metadata(absent.name()), 12)).containsExactly(TOPIC_AUTHORIZATION_FAILED);
        assertThat(user.errorsOf(Requests.metadata(absent.name()).setAllowAutoTopicCreation(false), 12))
                .containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION);

        user.grant(Rule.topic(CREATE, absent.name()));
        eventually()
                .until(() -> user.errorsOf(Requests.metadata(absent.name()), 12).isEmpty());
    }

    @Test
    void oneWhoMayOnlyCreateIsNotToldTheSettings() {
        var created = secured.user(Rule.cluster(CREATE))
                .call(creation(absent.name()), 7, CreateTopicsResponseData.class)
                .topics()
                .find(absent.name());

        assertThat(Errors.forCode(created.errorCode())).isEqualTo(Errors.NONE);
        assertThat(Errors.forCode(created.topicConfigErrorCode())).isEqualTo(TOPIC_AUTHORIZATION_FAILED);
        assertThat(created.configs()).isEmpty();
        assertThat(created.numPartitions()).isEqualTo(-1);
    }

    @Test
    @MillraceOnly("Kafka's message names the other topic")
    void aCollisionDoesNotNameTheOtherTopic() {
        secured.topic(stem + "a.b");
        var reply = secured.user(Rule.topic(CREATE, stem + "a_b"))
                .call(creation(stem + "a_b"), 7, CreateTopicsResponseData.class);
        assertThat(reply.toString()).contains("collides").doesNotContain("a.b");
    }

    @Test
    void listsHoldOnlyWhatMayBeDescribed() {
        var offsets =
                Map.of(mine.partition(0), new OffsetAndMetadata(0), theirs.partition(0), new OffsetAndMetadata(0));
        for (Topic each : List.of(mine, theirs)) {
            get(secured.root()
                    .admin()
                    .alterConsumerGroupOffsets(each.name(), offsets)
                    .all());
            var producer = new RawProducer(secured.broker(), theirs, each.name());
            assertThat(List.of(producer.init(60_000, 5), producer.add(3))).containsOnly(Errors.NONE);
        }
        String name = mine.name();
        User user = secured.user(Rule.topic(READ, name), Rule.group(READ, name), Rule.transactionalId(WRITE, name));

        try (Admin admin = Admin.create(user.settings(Map.of()))) {
            assertThat(get(admin.listTopics().names())).containsExactly(name);
            assertThat(get(admin.listGroups().all())).map(GroupListing::groupId).containsExactly(name);
            assertThat(get(admin.listTransactions().all()))
                    .map(TransactionListing::transactionalId)
                    .containsExactly(name);
            assertThat(get(admin.describeTransactions(List.of(name)).description(name))
                            .topicPartitions())
                    .isEmpty();
            assertThat(get(admin.listConsumerGroupOffsets(name).partitionsToOffsetAndMetadata()))
                    .containsOnlyKeys(mine.partition(0));
            var group = admin.describeConsumerGroups(
                    List.of(name), new DescribeConsumerGroupsOptions().includeAuthorizedOperations(true));
            assertThat(get(group.all()).get(name).authorizedOperations()).containsExactlyInAnyOrder(READ, DESCRIBE);
            assertThat(get(admin.describeCluster(new DescribeClusterOptions().includeAuthorizedOperations(true))
                            .authorizedOperations()))
                    .isEmpty();
        }
        assertThat(user.call(new DescribeTopicPartitionsRequestData(), 0, ApiMessage.class)
                        .toString())
                .contains(name)
                .doesNotContain(theirs.name());
        assertThat(user.call(new OffsetFetchRequestData().setGroupId(name).setTopics(null), 7, ApiMessage.class)
                        .toString())
                .contains(name)
                .doesNotContain(theirs.name());
        assertThat(secured.user(Rule.cluster(DESCRIBE))
                        .call(new ListGroupsRequestData(), 5, ApiMessage.class)
                        .toString())
                .contains(name, theirs.name());
    }

    @Test
    void aProducerIdNeedsTheRightToWriteSomewhere() {
        Function<User, Boolean> refused =
                user -> user.errorsOf(Requests.initProducerId(), 5).contains(CLUSTER_AUTHORIZATION_FAILED);
        Rule write = Rule.topic(WRITE, mine.name());

        assertThat(refused.apply(secured.user(write))).isFalse();
        assertThat(refused.apply(secured.user(write.prefixed(), write.denied())))
                .isFalse();
        assertThat(refused.apply(
                        secured.user(write, Rule.topic(WRITE, stem).prefixed().denied())))
                .isTrue();
        assertThat(refused.apply(secured.user(write.from("127.0.0.2"), Rule.topic(READ, mine.name()))))
                .isTrue();
    }

    @Test
    void nobodyWritesIntoAnothersTransaction() {
        var owner = RawProducer.started(secured.broker(), mine);
        assertThat(List.of(owner.add(3), owner.produce(11, 0, "a"))).containsOnly(Errors.NONE);
        User user = secured.user(Rule.topic(WRITE, mine.name()));

        for (var request : List.of(
                owner.produceRequest(1, "b"), owner.produceRequest(1, "b").setTransactionalId(null)))
            assertThat(user.errorsOf(request, 11)).containsExactly(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
    }

    @Test
    void oneForbiddenTopicKeepsAllOutOfATransaction() {
        var producer = RawProducer.started(secured.broker(), mine);
        User user = secured.user(
                Rule.topic(WRITE, "*"), Rule.topic(WRITE, theirs.name()).denied(), Rule.transactionalId(WRITE, "*"));
        for (String forbidden : List.of(theirs.name(), "__transaction_state")) {
            AddPartitionsToTxnRequestData request = producer.addRequest(3, 0);
            request.v3AndBelowTopics()
                    .add(new AddPartitionsToTxnTopic().setName(forbidden).setPartitions(List.of(0)));
            assertThat(user.errorsOf(request, 3))
                    .containsExactlyInAnyOrder(TOPIC_AUTHORIZATION_FAILED, Errors.OPERATION_NOT_ATTEMPTED);
        }
        assertThat(user.errorsOf(
                        Requests.produce(new Topic("__transaction_state", Uuid.ZERO_UUID, 1), 0, Batches.of("a")), 12))
                .containsExactly(Errors.INVALID_TOPIC_EXCEPTION);
    }

    @Test
    void aPatternMatchesOnlyWhatItsUserMayDescribe() {
        secured.root().fill(mine, 1);
        User user = secured.user(Rule.topic(READ, mine.name()), Rule.group(READ, stem));
        try (var consumer =
                        secured.root().consumer(user.settings(Map.of("group.id", stem, "group.protocol", "consumer")));
                Admin outsider =
                        Admin.create(secured.user(Rule.group(DESCRIBE, stem)).settings(Map.of()))) {
            consumer.subscribe(new SubscriptionPattern(stem + ".*"));
            Clients.poll(consumer, 1);

            var member = get(secured.root()
                            .admin()
                            .describeConsumerGroups(List.of(stem))
                            .all())
                    .get(stem)
                    .members()
                    .iterator()
                    .next();
            assertThat(member.targetAssignment().orElseThrow().topicPartitions())
                    .containsExactly(mine.partition(0));
            assertThatThrownBy(() ->
                            get(outsider.describeConsumerGroups(List.of(stem)).all()))
                    .isInstanceOf(TopicAuthorizationException.class);
        }
    }

    @Test
    void aRevocationReachesAnOpenConnectionAndItsIdleFetchSession() {
        Rule read = Rule.topic(READ, mine.name());
        Rule write = Rule.topic(WRITE, mine.name());
        User user = secured.user(read, write);
        try (var client = user.connect()) {
            assertThat(errors(client, Requests.produce(mine, 0, Batches.of("a")), 13))
                    .isEmpty();
            int session = client.call(
                            Requests.fetch(mine, Requests.from(0, 1)).setSessionEpoch(0), 17, FetchResponseData.class)
                    .sessionId();
            assertThat(errors(client, Requests.fetch(mine).setSessionId(session).setSessionEpoch(1), 17))
                    .isEmpty();

            user.revoke(read);
            user.revoke(write);

            assertThat(errors(client, Requests.produce(mine, 0, Batches.of("b")), 13))
                    .containsExactly(TOPIC_AUTHORIZATION_FAILED);
            assertThat(errors(client, Requests.fetch(mine).setSessionId(session).setSessionEpoch(2), 17))
                    .containsExactly(TOPIC_AUTHORIZATION_FAILED);
        }
    }

    @Test
    @MillraceOnly("Kafka checks a fetch only when it arrives")
    void aRevocationReachesAFetchThatIsWaiting() {
        Rule read = Rule.topic(READ, mine.name());
        User user = secured.user(read);
        try (var client = user.connect()) {
            // A first fetch is slow to start, and could be overtaken by the revocation before it ever waits.
            assertThat(errors(client, Requests.fetch(mine, Requests.from(0, 0)), 17))
                    .isEmpty();
            var waiting = client.send(
                    Requests.fetch(mine, Requests.from(0, 0)).setMinBytes(1).setMaxWaitMs(50_000), 17);
            user.revoke(read);
            secured.root().fill(mine, 1);

            assertThat(Secured.errorsIn(client.receive(waiting, ApiMessage.class)))
                    .containsExactly(TOPIC_AUTHORIZATION_FAILED);
        }
    }

    @Test
    @MillraceOnly("In Kafka a session is anyone's who knows its id")
    void aFetchSessionIsItsOwnersAlone() {
        User owner = secured.user(Rule.topic(READ, mine.name()));
        User other = secured.user(Rule.topic(READ, mine.name()));
        int session = owner.call(
                        Requests.fetch(mine, Requests.from(0, 0)).setSessionEpoch(0), 17, FetchResponseData.class)
                .sessionId();
        var next = Requests.fetch(mine).setSessionId(session).setSessionEpoch(1);

        assertThat(other.errorsOf(next, 17)).containsExactly(Errors.FETCH_SESSION_ID_NOT_FOUND);
        other.errorsOf(Requests.fetch(mine).setSessionId(session).setSessionEpoch(-1), 17);
        assertThat(owner.errorsOf(next, 17)).isEmpty();
    }

    @Test
    void aReaderCannotPoseAsAFollower() {
        assertThat(secured.user(Rule.topic(ALL, mine.name()))
                        .errorsOf(Requests.fetch(mine, Requests.from(0, 0)).setReplicaId(2), 12))
                .containsExactly(TOPIC_AUTHORIZATION_FAILED);
    }

    @Test
    @MillraceOnly("Kafka has its own audit log")
    void aRefusalIsOneLineOfTheAuditLog() {
        User user = secured.user();
        // Other tests may have used up this address's ration of lines.
        eventually().until(() -> {
            user.errorsOf(new DescribeGroupsRequestData().setGroups(List.of("a\"\nb")), 5);
            return secured.broker()
                    .process()
                    .output()
                    .contains(
                            "audit: denied principal=\"" + user.principal
                                    + "\" address=127.0.0.1 request=\"DescribeGroups\" operation=DESCRIBE type=GROUP name=\"a\\\"\\u000ab\"\n");
        });
    }

    private static Set<Errors> errors(RawClient client, ApiMessage request, int version) {
        return Secured.errorsIn(client.call(request, version, ApiMessage.class));
    }

    private static CreateTopicsRequestData creation(String name) {
        var request = new CreateTopicsRequestData();
        request.topics()
                .add(new CreatableTopic().setName(name).setNumPartitions(1).setReplicationFactor((short) 1));
        return request;
    }
}
