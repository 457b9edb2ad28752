package io.millrace.compat.acl;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.common.acl.AclOperation.ALL;
import static org.apache.kafka.common.acl.AclOperation.ALTER;
import static org.apache.kafka.common.acl.AclOperation.ALTER_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.CLUSTER_ACTION;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.millrace.compat.acl.Secured.User;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.StreamsRequests;
import io.millrace.compat.protocol.SampleRequests;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.EnvelopeRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Walks the broker's own ApiVersions reply with requests that would do real work, so that no API can go unguarded. */
@CompatTest
@Slow
class EveryApiGuardedTest {
    /** They tell nothing but where the brokers are and how to talk to them. */
    private static final Set<ApiKeys> OPEN =
            Set.of(ApiKeys.API_VERSIONS, ApiKeys.SASL_HANDSHAKE, ApiKeys.SASL_AUTHENTICATE, ApiKeys.DESCRIBE_CLUSTER);

    /** They list what the user may see, which may be nothing. */
    private static final Set<ApiKeys> FILTERED = Set.of(ApiKeys.LIST_GROUPS, ApiKeys.LIST_TRANSACTIONS);

    private static final Map<Set<Rule>, User> USERS = new HashMap<>();
    private static Secured secured;
    private static SampleRequests samples;

    @BeforeAll
    static void start() {
        secured = new Secured(Cluster.ofSize(1));
        samples = new SampleRequests(secured.broker(), secured.root());
        // So that there is a transaction to leave out of a list.
        samples.of(ApiKeys.END_TXN, 0);
    }

    @AfterAll
    static void stop() {
        secured.close();
    }

    @TestFactory
    Stream<DynamicTest> aUserWithNoAclGetsNothing() {
        return forEachGuarded((api, range) -> {
            try (var client = userWith(Stream.of()).connect()) {
                for (int version = api == ApiKeys.PRODUCE ? 3 : range.minVersion();
                        version <= range.maxVersion();
                        version++) {
                    ApiMessage reply = client.call(samples.of(api, version), version, ApiMessage.class);
                    // DescribeLogDirs had nowhere to put an error before v3.
                    if (FILTERED.contains(api) || (api == ApiKeys.DESCRIBE_LOG_DIRS && version < 3)) {
                        assertThat(reply).as("v%d", version).isEqualTo(api.messageType.newResponse());
                    } else {
                        assertThat(Secured.errorsIn(reply))
                                .as("v%d: %s", version, reply)
                                .containsExactly(
                                        refusalFor(needsOf(api, version).get(0)));
                    }
                }
            }
        });
    }

    @TestFactory
    Stream<DynamicTest> whatAnApiNeedsIsEnoughAndNothingElseWillDo() {
        return forEachGuarded((api, range) -> {
            int version = api == ApiKeys.ADD_PARTITIONS_TO_TXN ? 3 : range.maxVersion();
            List<Rule> needs = needsOf(api, version);
            assertThat(userWith(needs.stream()).errorsOf(samples.of(api, version), version))
                    .isSubsetOf(Errors.ELECTION_NOT_NEEDED, samples.expectedError(api));
            for (Rule missing : FILTERED.contains(api) ? List.<Rule>of() : needs) {
                Stream<Rule> everything = Stream.of(topics(ALL), groups(ALL), transactionalIds(ALL), Rule.cluster(ALL));
                User user = userWith(Stream.concat(
                        everything,
                        Stream.concat(Stream.of(missing), substitutesIn(api)).map(Rule::denied)));
                Errors refusal =
                        api == ApiKeys.INIT_PRODUCER_ID ? Errors.CLUSTER_AUTHORIZATION_FAILED : refusalFor(missing);
                assertThat(user.errorsOf(samples.of(api, version), version))
                        .as("without %s", missing)
                        .containsExactly(refusal);
            }
        });
    }

    @Test
    @MillraceOnly("Kafka keeps share state elsewhere, and does not check the dead-letter topic")
    void shareStateIsOnlyForBrokersAndDeadLettersOnlyForWriters() {
        User almighty = userWith(Stream.of(topics(ALL), groups(ALL), Rule.cluster(ALL)));
        User configurer = userWith(Stream.of(groups(ALTER_CONFIGS)));
        var resource = new IncrementalAlterConfigsRequestData.AlterConfigsResource()
                .setResourceType((byte) 32)
                .setResourceName("queue");
        resource.configs()
                .add(new IncrementalAlterConfigsRequestData.AlterableConfig()
                        .setName("errors.deadletterqueue.topic.name")
                        .setValue("dlq.queue"));
        var change = new IncrementalAlterConfigsRequestData();
        change.resources().add(resource);

        assertThat(almighty.errorsOf(new EnvelopeRequestData(), 0))
                .containsExactly(Errors.CLUSTER_AUTHORIZATION_FAILED);
        assertThat(configurer.errorsOf(change, 1)).containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED);
        assertThat(almighty.errorsOf(change, 1)).isEmpty();
    }

    @Test
    void aStreamsGroupsInternalTopicsAreCreatedWithTheCallersRights() {
        String source = secured.topic("clicks").name();
        var join = StreamsRequests.join(
                "counting",
                "thread",
                StreamsRequests.reading("0", source)
                        .setStateChangelogTopics(StreamsRequests.compacted("counting-changelog")));
        User user = secured.user(groups(READ), Rule.topic(DESCRIBE, source));
        eventually()
                .untilAsserted(
                        () -> assertThat(user.errorsOf(join, 1)).containsExactly(Errors.TOPIC_AUTHORIZATION_FAILED));

        user.grant(Rule.topic(DESCRIBE, "counting-").prefixed());
        assertThat(user.call(join, 1, StreamsGroupHeartbeatResponseData.class)
                        .status()
                        .get(0)
                        .statusDetail())
                .contains("counting-changelog")
                .containsPattern("needs Create|Unauthorized");
        assertThat(get(secured.root().admin().listTopics().names())).doesNotContain("counting-changelog");

        user.grant(Rule.topic(CREATE, "counting-").prefixed());
        user.errorsOf(join, 1);
        eventually()
                .until(() -> get(secured.root().admin().listTopics().names()).contains("counting-changelog"));
    }

    /** In the order in which they are checked. This is the table of docs/guides/security.md. */
    private static List<Rule> needsOf(ApiKeys api, int version) {
        return switch (api) {
            case PRODUCE -> List.of(topics(WRITE));
            case FETCH, DESCRIBE_PRODUCERS -> List.of(topics(READ));
            case METADATA, LIST_OFFSETS, OFFSET_FOR_LEADER_EPOCH, DESCRIBE_TOPIC_PARTITIONS ->
                List.of(topics(DESCRIBE));
            case CREATE_TOPICS -> List.of(topics(CREATE));
            case DELETE_TOPICS, DELETE_RECORDS -> List.of(topics(DELETE));
            case CREATE_PARTITIONS -> List.of(topics(ALTER));
            case DESCRIBE_CONFIGS -> List.of(topics(DESCRIBE_CONFIGS));
            case ALTER_CONFIGS, INCREMENTAL_ALTER_CONFIGS -> List.of(topics(ALTER_CONFIGS));
            case JOIN_GROUP, SYNC_GROUP, HEARTBEAT, LEAVE_GROUP -> List.of(groups(READ));
            case CONSUMER_GROUP_HEARTBEAT, STREAMS_GROUP_HEARTBEAT -> List.of(groups(READ), topics(DESCRIBE));
            case OFFSET_COMMIT -> List.of(groups(READ), topics(READ));
            case OFFSET_FETCH, CONSUMER_GROUP_DESCRIBE, STREAMS_GROUP_DESCRIBE ->
                List.of(groups(DESCRIBE), topics(DESCRIBE));
            case OFFSET_DELETE -> List.of(groups(DELETE), topics(READ));
            case FIND_COORDINATOR, DESCRIBE_GROUPS, LIST_GROUPS -> List.of(groups(DESCRIBE));
            case SHARE_GROUP_HEARTBEAT -> List.of(groups(READ), topics(DESCRIBE));
            case SHARE_FETCH, ALTER_SHARE_GROUP_OFFSETS -> List.of(groups(READ), topics(READ));
            case SHARE_ACKNOWLEDGE -> List.of(groups(READ));
            case SHARE_GROUP_DESCRIBE -> List.of(groups(DESCRIBE));
            case DESCRIBE_SHARE_GROUP_OFFSETS -> List.of(groups(DESCRIBE), topics(DESCRIBE));
            case DELETE_SHARE_GROUP_OFFSETS -> List.of(groups(DELETE), topics(READ));
            case DELETE_GROUPS -> List.of(groups(DELETE));
            case INIT_PRODUCER_ID -> List.of(Rule.cluster(AclOperation.IDEMPOTENT_WRITE));
            case ADD_PARTITIONS_TO_TXN ->
                version < 4 ? List.of(transactionalIds(WRITE), topics(WRITE)) : List.of(Rule.cluster(CLUSTER_ACTION));
            case ADD_OFFSETS_TO_TXN -> List.of(transactionalIds(WRITE), groups(READ));
            case TXN_OFFSET_COMMIT -> List.of(transactionalIds(WRITE), groups(READ), topics(READ));
            case END_TXN -> List.of(transactionalIds(WRITE));
            case DESCRIBE_TRANSACTIONS, LIST_TRANSACTIONS -> List.of(transactionalIds(DESCRIBE));
            case DESCRIBE_ACLS,
                    DESCRIBE_LOG_DIRS,
                    DESCRIBE_QUORUM,
                    LIST_PARTITION_REASSIGNMENTS,
                    DESCRIBE_USER_SCRAM_CREDENTIALS -> List.of(Rule.cluster(DESCRIBE));
            case LIST_CONFIG_RESOURCES, DESCRIBE_CLIENT_QUOTAS -> List.of(Rule.cluster(DESCRIBE_CONFIGS));
            case ALTER_CLIENT_QUOTAS -> List.of(Rule.cluster(ALTER_CONFIGS));
            default -> List.of(Rule.cluster(ALTER));
        };
    }

    /** The rights that would do in place of what the API needs. */
    private static Stream<Rule> substitutesIn(ApiKeys api) {
        return switch (api) {
            case CREATE_TOPICS -> Stream.of(Rule.cluster(CREATE));
            case DELETE_TOPICS -> Stream.of(Rule.cluster(DELETE));
            case OFFSET_FOR_LEADER_EPOCH, WRITE_TXN_MARKERS -> Stream.of(Rule.cluster(CLUSTER_ACTION));
            case INIT_PRODUCER_ID -> Stream.of(topics(WRITE));
            default -> Stream.of();
        };
    }

    private static Errors refusalFor(Rule missing) {
        return Errors.valueOf(missing.pattern().resourceType() + "_AUTHORIZATION_FAILED");
    }

    private static Stream<DynamicTest> forEachGuarded(BiConsumer<ApiKeys, ApiVersion> check) {
        try (var client = secured.broker().connect()) {
            return client.call(samples.of(ApiKeys.API_VERSIONS, 4), 4, ApiVersionsResponseData.class).apiKeys().stream()
                    .flatMap(range -> Stream.of(ApiKeys.forId(range.apiKey()))
                            .filter(api -> !OPEN.contains(api)
                                    && (Product.underTest() == Product.MILLRACE || samples.covers(api)))
                            .map(api -> dynamicTest(api.name, () -> check.accept(api, range))));
        }
    }

    private static User userWith(Stream<Rule> rules) {
        return USERS.computeIfAbsent(rules.collect(Collectors.toSet()), all -> secured.user(all.toArray(Rule[]::new)));
    }

    private static Rule topics(AclOperation operation) {
        return Rule.topic(operation, "*");
    }

    private static Rule groups(AclOperation operation) {
        return Rule.group(operation, "*");
    }

    private static Rule transactionalIds(AclOperation operation) {
        return Rule.transactionalId(operation, "*");
    }
}
