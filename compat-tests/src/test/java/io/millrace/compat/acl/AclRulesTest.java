package io.millrace.compat.acl;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.apache.kafka.common.acl.AclOperation.ALL;
import static org.apache.kafka.common.acl.AclOperation.ALTER_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.acl.Secured.User;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.acl.AccessControlEntryFilter;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclBindingFilter;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePatternFilter;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What ACLs mean and how they are managed, on a broker that leaves open whatever no ACL covers. */
@CompatTest
@Slow
class AclRulesTest {
    private static Secured secured;

    private final String name = uniqueName("rules") + "-topic";
    private final String prefix = name.substring(0, name.length() - 2);

    @BeforeAll
    static void start() {
        secured = new Secured(Cluster.ofSize(1).set("allow.everyone.if.no.acl.found", true));
    }

    @AfterAll
    static void stop() {
        secured.close();
    }

    @Test
    void aResourceIsOpenUntilAnyoneHasAnAclForIt() {
        User stranger = secured.user();
        assertThat(operations(stranger)).hasSize(8);
        assertThat(stranger.errorsOf(Requests.initProducerId(), 5)).doesNotContain(Errors.CLUSTER_AUTHORIZATION_FAILED);

        secured.user(Rule.topic(WRITE, prefix).prefixed().denied());
        assertThat(operations(stranger)).isEmpty();
    }

    @Test
    void anAllowanceImpliesDescribingAndADenialImpliesNothing() {
        assertThat(operations(secured.user(Rule.topic(READ, name), Rule.topic(ALTER_CONFIGS, name))))
                .containsExactlyInAnyOrder(READ, DESCRIBE, ALTER_CONFIGS, DESCRIBE_CONFIGS);
        assertThat(operations(secured.user(
                        Rule.topic(READ, name), Rule.topic(READ, name).denied())))
                .containsExactly(DESCRIBE);
    }

    @Test
    void aDenialWinsHoweverBroadItIs() {
        assertThat(operations(secured.user(
                        Rule.topic(ALL, name),
                        Rule.topic(WRITE, prefix).prefixed().denied())))
                .hasSize(7)
                .doesNotContain(WRITE);
        assertThat(operations(secured.user(
                        Rule.topic(READ, prefix).prefixed(),
                        Rule.topic(ALL, name).denied())))
                .isEmpty();
    }

    @Test
    void aLiteralIsNoPrefixAndALongerPrefixDoesNotCover() {
        User user = secured.user(
                Rule.topic(DESCRIBE, name).prefixed(),
                Rule.topic(READ, prefix),
                Rule.topic(WRITE, name + "s").prefixed());
        assertThat(operations(user)).containsExactly(DESCRIBE);
    }

    @Test
    void anAclHoldsFromItsAddressOrSubnetOnly() {
        assertThat(operations(secured.user(
                        Rule.topic(READ, name).from("127.0.0.1"),
                        Rule.topic(WRITE, name).from("127.0.0.2"))))
                .containsExactlyInAnyOrder(READ, DESCRIBE);
        assertThat(operations(secured.user(
                        Rule.topic(WRITE, name).from("127.0.0.0/8"),
                        Rule.topic(READ, name).from("127.0.1.0/24"),
                        Rule.topic(READ, name).from("::/0"))))
                .containsExactlyInAnyOrder(WRITE, DESCRIBE);
    }

    @Test
    void theWildcardUserIsEveryone() {
        get(secured.root()
                .admin()
                .createAcls(List.of(Rule.topic(READ, name).of("User:*")))
                .all());
        assertThat(operations(secured.user(Rule.topic(WRITE, name)))).containsExactlyInAnyOrder(READ, WRITE, DESCRIBE);
    }

    @Test
    void filtersPickBySpellingOrByWhatAPatternCovers() {
        Rule literal = Rule.topic(READ, name);
        Rule prefixed = Rule.topic(WRITE, prefix).prefixed();
        Rule group = Rule.group(READ, name).denied();
        String user = secured.user(literal, prefixed, group).principal;
        Admin admin = secured.root().admin();
        get(admin.createAcls(List.of(literal.of(user))).all());

        assertThat(get(admin.describeAcls(filter(ResourceType.ANY, null, PatternType.ANY, user))
                        .values()))
                .hasSize(3);
        assertThat(get(admin.describeAcls(filter(ResourceType.ANY, name, PatternType.ANY, user))
                        .values()))
                .containsExactlyInAnyOrder(literal.of(user), group.of(user));
        assertThat(get(admin.describeAcls(filter(ResourceType.TOPIC, name, PatternType.PREFIXED, user))
                        .values()))
                .isEmpty();

        var covering = filter(ResourceType.TOPIC, name, PatternType.MATCH, user);
        var deleted = admin.deleteAcls(List.of(covering, literal.of(user).toFilter()));
        assertThat(get(deleted.all())).containsExactlyInAnyOrder(literal.of(user), literal.of(user), prefixed.of(user));
        eventually()
                .untilAsserted(() -> assertThat(
                                get(admin.describeAcls(filter(ResourceType.ANY, null, PatternType.ANY, user))
                                        .values()))
                        .containsExactly(group.of(user)));
    }

    @Test
    void aBadAclIsRefusedAndTheOthersAreMade() {
        AclBinding good = Rule.topic(READ, name).of("User:a");
        List<AclBinding> bad = List.of(
                Rule.topic(READ, name).of("alice"),
                Rule.topic(READ, "").of("User:a"),
                Rule.topic(READ, name).from("").of("User:a"),
                Rule.topic(READ, name).from("10.0.0.0/33").of("User:a"),
                Rule.group(READ, "").prefixed().of("User:a"),
                Rule.topic(READ, name).of(""),
                Rule.topic(READ, name).of("*"),
                Rule.allow(ResourceType.CLUSTER, "cluster", ALL).of("User:a"),
                Rule.allow(ResourceType.CLUSTER, "*", ALL).of("User:a"),
                Rule.allow(ResourceType.CLUSTER, "Kafka-Cluster", ALL).of("User:a"),
                Rule.allow(ResourceType.CLUSTER, "kafka-", ALL).prefixed().of("User:a"));
        var results = secured.root()
                .admin()
                .createAcls(Stream.concat(bad.stream(), Stream.of(good)).toList())
                .values();

        get(results.get(good));
        bad.forEach(acl ->
                assertThatThrownBy(() -> get(results.get(acl)), "%s", acl).isInstanceOf(InvalidRequestException.class));
    }

    @Test
    void anAclThatCanNeverApplyIsStillStored() {
        List<AclBinding> odd = List.of(
                Rule.group(WRITE, name).of("User:a"),
                Rule.topic(READ, name + " !").of("User:a"),
                Rule.topic(READ, name).from("broker.example").of("User:a"),
                Rule.topic(READ, name).of("Group:a"),
                Rule.topic(READ, name).of("User:"));
        Admin admin = secured.root().admin();
        get(admin.createAcls(odd).all());

        assertThat(get(admin.deleteAcls(odd.stream().map(AclBinding::toFilter).toList())
                        .all()))
                .containsExactlyInAnyOrderElementsOf(odd);
    }

    @Test
    void moreAclsThanOneWriteHoldsAreMadeOutliveARestartAndAreDeleted() {
        User user = secured.user(IntStream.range(0, 300)
                .mapToObj(n -> Rule.topic(READ, name + (n == 0 ? "" : n)))
                .toArray(Rule[]::new));
        secured.broker().stop();
        secured.broker().start();

        assertThat(operations(user)).containsExactlyInAnyOrder(READ, DESCRIBE);
        assertThat(get(secured.root()
                        .admin()
                        .deleteAcls(List.of(filter(ResourceType.ANY, null, PatternType.ANY, user.principal)))
                        .all()))
                .hasSize(300);
    }

    @Test
    @LongRun
    void kafkaAclsAddsListsAndRemoves() {
        String address = secured.broker().address();
        Tool.ACLS.run(
                "--bootstrap-server",
                address,
                "--add",
                "--allow-principal",
                "User:tool",
                "--consumer",
                "--topic",
                name,
                "--group",
                name);
        assertThat(Tool.ACLS.run("--bootstrap-server", address, "--list", "--topic", name))
                .contains("principal=User:tool, host=*, operation=READ, permissionType=ALLOW");
        Tool.ACLS.run("--bootstrap-server", address, "--remove", "--force", "--topic", name);
        eventually().until(() -> operations(secured.user()).size() == 8);
    }

    @Test
    @MillraceOnly("The limit is Millrace's")
    @LongRun
    void aFullClusterRefusesANewAclButNotOneThatItHas() {
        try (var full = new Secured(Cluster.ofSize(1))) {
            Admin admin = full.root().admin();
            IntFunction<AclBinding> acl = n -> Rule.topic(READ, name + n).of("User:" + n % 100);
            for (int from = 0; from < 100_000; from += 2_000)
                get(admin.createAcls(IntStream.range(from, from + 2_000)
                                .mapToObj(acl)
                                .toList())
                        .all());

            get(admin.createAcls(List.of(acl.apply(0))).all());
            assertThatThrownBy(
                            () -> get(admin.createAcls(List.of(acl.apply(-1))).all()))
                    .isInstanceOf(PolicyViolationException.class);
            assertThat(get(admin.describeAcls(AclBindingFilter.ANY).values())).hasSize(100_000);
        }
    }

    private static AclBindingFilter filter(ResourceType type, String name, PatternType patternType, String principal) {
        return new AclBindingFilter(
                new ResourcePatternFilter(type, name, patternType),
                new AccessControlEntryFilter(principal, null, AclOperation.ANY, AclPermissionType.ANY));
    }

    /** What the broker says that the user may do with the topic, which need not exist. */
    private List<AclOperation> operations(User user) {
        var request =
                Requests.metadata(name).setAllowAutoTopicCreation(false).setIncludeTopicAuthorizedOperations(true);
        var topic = user.call(request, 12, MetadataResponseData.class).topics().find(name);
        return topic.errorCode() == Errors.TOPIC_AUTHORIZATION_FAILED.code()
                ? List.of()
                : Utils.from32BitField(topic.topicAuthorizedOperations()).stream()
                        .map(AclOperation::fromCode)
                        .toList();
    }
}
