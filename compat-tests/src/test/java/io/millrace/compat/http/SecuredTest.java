package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.harness.Security.passwordOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.apache.kafka.common.resource.ResourceType.CLUSTER;
import static org.apache.kafka.common.resource.ResourceType.GROUP;
import static org.apache.kafka.common.resource.ResourceType.TOPIC;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.sasl.IdentityProvider;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * HTTP on two brokers with logins and ACLs. Whatever leads a partition or a group, one of the two has to ask the other.
 * Each test that grants rights has a user of its own, who shows a token.
 */
@CompatTest
@MillraceOnly("Kafka has no HTTP")
class SecuredTest {
    private static final Security SECURITY = Security.saslSsl();
    private static final Authority CA = SECURITY.authority();
    private static final HttpClient CLIENT = clientWith(CA.sslContext());
    private static final byte[] NO_BODY = {};
    private static final int IMPORTED_AT_TAG = 10_020;
    private static final int COPY_HISTORY_TAG = 10_204;

    /** A request for each route, about the topic and group that NAME stands for, and the answer to one with no rights. */
    private record Sample(String target, String body, int status) {}

    private static final Map<String, Sample> SAMPLES = Map.ofEntries(
            entry("POST /produce", new Sample("/produce", "{'topic':'NAME','value':'x'}", 403)),
            entry("POST /subscribe", new Sample("/subscribe", "{'group_id':'NAME','topics':['NAME']}", 403)),
            entry("GET /poll", new Sample("/poll?group_id=NAME", "", 403)),
            entry("POST /commit", new Sample("/commit", "{'group_id':'NAME','offsets':{'NAME-0':1}}", 403)),
            entry("POST /leave", new Sample("/leave", "{'group_id':'NAME'}", 404)),
            entry("POST /rewind", new Sample("/rewind", "{'group_id':'NAME','to':'latest','dry_run':true}", 403)),
            entry("POST /topics", new Sample("/topics", "{'name':'NAME'}", 403)),
            entry("GET /topics", new Sample("/topics?stats=true", "", 200)),
            entry("GET /topics/{topic}", new Sample("/topics/NAME", "", 403)),
            entry("DELETE /topics/{topic}", new Sample("/topics/NAME", "", 403)),
            entry(
                    "GET /topics/{topic}/partitions/{partition}/records",
                    new Sample("/topics/NAME/partitions/0/records", "", 403)),
            entry(
                    "POST /topics/{topic}/partitions/{partition}/salvage",
                    new Sample("/topics/NAME/partitions/0/salvage", "{}", 403)),
            entry("GET /groups", new Sample("/groups", "", 200)),
            entry("GET /groups/{group_id}", new Sample("/groups/NAME", "", 403)),
            entry("DELETE /groups/{group_id}", new Sample("/groups/NAME", "", 403)),
            entry("POST /receive", new Sample("/receive", "{'group_id':'NAME','topic':'NAME'}", 403)),
            entry(
                    "POST /ack",
                    new Sample("/ack", "{'receipt':'AQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAFn'}", 403)),
            entry("GET /queues", new Sample("/queues", "", 200)),
            entry("GET /queues/{group_id}", new Sample("/queues/NAME", "", 403)),
            entry("POST /queues/{group_id}/config", new Sample("/queues/NAME/config", "{'config':{}}", 403)),
            entry("POST /queues/{group_id}/redrive", new Sample("/queues/NAME/redrive", "{}", 403)),
            entry("GET /brokers", new Sample("/brokers", "", 200)),
            entry("GET /balance", new Sample("/balance", "", 403)),
            entry("POST /brokers/{id}/drain", new Sample("/brokers/2/drain", "", 403)),
            entry("DELETE /brokers/{id}/drain", new Sample("/brokers/2/drain", "", 403)),
            entry("POST /topics/{topic}/pin", new Sample("/topics/NAME/pin", "", 403)),
            entry("DELETE /topics/{topic}/pin", new Sample("/topics/NAME/pin", "", 403)),
            entry("GET /remote/topics", new Sample("/remote/topics", "", 403)),
            entry(
                    "GET /remote/topics/{id}/partitions/{partition}/verify",
                    new Sample("/remote/topics/NAME/partitions/0/verify", "", 403)),
            entry("POST /remote/topics/{id}/restore", new Sample("/remote/topics/NAME/restore", "{}", 403)),
            entry("GET /links", new Sample("/links", "", 403)),
            entry("POST /links", new Sample("/links", "{'name':'NAME'}", 403)),
            entry("GET /links/{name}", new Sample("/links/NAME", "", 403)),
            entry("DELETE /links/{name}", new Sample("/links/NAME", "", 403)),
            entry("POST /links/{name}/source", new Sample("/links/NAME/source", "{}", 403)),
            entry("POST /links/{name}/verify", new Sample("/links/NAME/verify", "{}", 403)),
            entry("POST /links/{name}/promote", new Sample("/links/NAME/promote", "{}", 403)),
            entry("POST /links/{name}/failover", new Sample("/links/NAME/failover", "{}", 403)),
            entry("POST /topics/{topic}/search", new Sample("/topics/NAME/search", "{}", 403)),
            entry(
                    "GET /topics/{topic}/partitions/{partition}/keys",
                    new Sample("/topics/NAME/partitions/0/keys", "", 403)),
            entry("GET /topics/{topic}/config", new Sample("/topics/NAME/config", "", 403)),
            entry(
                    "POST /topics/{topic}/config",
                    new Sample("/topics/NAME/config", "{'config':{'retention.ms':1}}", 403)),
            entry("POST /topics/{topic}/partitions", new Sample("/topics/NAME/partitions", "{'count':9}", 403)),
            entry(
                    "POST /topics/{topic}/delete-records",
                    new Sample("/topics/NAME/delete-records", "{'before':'latest'}", 403)),
            entry("GET /brokers/{id}/config", new Sample("/brokers/2/config", "", 403)),
            entry(
                    "POST /brokers/{id}/config",
                    new Sample("/brokers/2/config", "{'config':{'log.retention.ms':1}}", 403)),
            entry("GET /users", new Sample("/users", "", 403)),
            entry("POST /users", new Sample("/users", "{'name':'NAME','password':'x'}", 403)),
            entry("DELETE /users/{name}", new Sample("/users/NAME", "", 403)),
            entry("GET /acls", new Sample("/acls", "", 403)),
            entry("POST /acls", new Sample("/acls", "{}", 403)),
            entry("DELETE /acls", new Sample("/acls", "", 403)),
            entry("GET /quotas", new Sample("/quotas", "", 403)),
            entry("POST /quotas", new Sample("/quotas", "{}", 403)),
            entry("GET /history", new Sample("/history?group_id=NAME", "", 403)),
            entry("GET /events", new Sample("/events", "", 200)),
            entry("POST /session", new Sample("/session", "", 200)),
            entry("DELETE /session", new Sample("/session", "", 400)),
            entry("GET /user", new Sample("/user", "", 200)),
            entry("GET /metrics", new Sample("/metrics", "", 403)));

    private static IdentityProvider provider;
    private static Cluster cluster;
    private static Admin admin;

    @BeforeAll
    static void start() {
        provider = new IdentityProvider(Duration.ofHours(1));
        cluster = Cluster.ofSize(2)
                .secured(SECURITY)
                .configure(broker -> {
                    provider.configure(broker, SECURITY);
                    broker.set("http.listener", broker.httpUrl().replace("http:", "https:"));
                })
                .set("listener.name.http.ssl.client.auth", "requested")
                .set("ssl.principal.mapping.rules", "RULE:^CN=(.*)$/$1/")
                .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .set("super.users", "User:admin;User:broker")
                .set("default.replication.factor", 1)
                .set("offsets.topic.num.partitions", 1)
                .start();
        admin = cluster.clients().admin();
        fill("payroll");
        for (Broker broker : cluster.brokers()) {
            as("admin", broker)
                    .post("/rewind", "{'group_id':'payroll','topic':'payroll','to':'earliest'}")
                    .ok();
        }
        as("admin", cluster.broker(1))
                .post("/subscribe", "{'group_id':'payroll','topics':['payroll'],'idle_timeout_ms':3600000}")
                .ok();
    }

    @AfterAll
    static void stop() {
        if (cluster != null) cluster.close();
        provider.close();
    }

    @Test
    void anIdempotencyKeyIsItsUsersOwnAndNeedsOnlyTheRightToWrite() {
        fill("keyed");
        String body = "{'topic':'keyed','partition':0,'value':'v'}";
        List<JsonNode> replies = new ArrayList<>();
        for (String user : List.of("first-writer", "second-writer")) {
            grant(user, AclOperation.WRITE, ResourceType.TOPIC, "keyed");
            for (Broker broker : cluster.brokers())
                replies.add(IdempotencyKeyTest.produce(as(user, broker), "same", body)
                        .ok());
        }
        assertThat(replies.get(1)).isEqualTo(replies.get(0));
        assertThat(replies.get(3)).isEqualTo(replies.get(2)).isNotEqualTo(replies.get(0));
    }

    @Test
    void noRouteServesAStrangerOrTellsAUserWithoutRightsWhatExists() {
        Http stranger = new Http(cluster.broker(1), CLIENT, List.of());
        List<String> routes = new ArrayList<>(List.of("GET /metrics"));
        stranger.get("/openapi.json")
                .ok()
                .get("paths")
                .forEachEntry((path, methods) -> methods.forEachEntry((method, operation) -> {
                    if (!path.equals("/openapi.json")) routes.add(method.toUpperCase(Locale.ROOT) + " " + path);
                }));
        assertThat(SAMPLES).as("every route needs a sample here").containsOnlyKeys(routes);

        for (Broker broker : cluster.brokers()) {
            Http nobody = as("nobody", broker);
            SAMPLES.forEach((route, sample) -> {
                assertThat(send(stranger, route, "payroll").statusCode())
                        .as(route)
                        .isEqualTo(401);
                HttpResponse<String> ofReal = send(nobody, route, "payroll");
                assertThat(ofReal.statusCode()).as(route + ": " + ofReal.body()).isEqualTo(sample.status());
                if (sample.status() == 200) {
                    assertThat(ofReal.body()).as(route).doesNotContain("payroll");
                } else {
                    assertThat(send(nobody, route, "missing").body())
                            .isEqualTo(ofReal.body().replace("payroll", "missing"));
                }
            });
        }
        assertAudited(
                () -> send(as("nobody", cluster.broker(1)), "POST /produce", "payroll"), "request=\"POST /produce\"");
        for (String open : List.of("/health/live", "/health/ready", "/", "/console/main.js")) {
            assertThat(stranger.unchecked("GET", open, NO_BODY).statusCode())
                    .as(open)
                    .isEqualTo(200);
        }
    }

    @Test
    void aPasswordATokenOrACertificateIsALogin() {
        Broker broker = cluster.broker(1);
        var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
        get(admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion("zoe", scram, "a:ü")))
                .all());
        Http zoe = with(basic("zoe", "a:ü"), broker);

        eventually().until(() -> zoe.get("/user").status() == 200);
        assertThat(nameOf(zoe)).isEqualTo("zoe");
        assertThat(nameOf(with(basic("alice", passwordOf("alice")), broker))).isEqualTo("alice");
        assertThat(nameOf(as("tom", broker))).isEqualTo("tom");
        assertThat(nameOf(new Http(broker, clientWith(CA.issue("CN=cleo").sslContext()), List.of())))
                .isEqualTo("cleo");

        get(admin.alterUserScramCredentials(List.of(new UserScramCredentialDeletion("zoe", scram.mechanism())))
                .all());
        eventually().until(() -> zoe.get("/user").status() == 401);
    }

    @Test
    void badCredentialsAreRefusedAndNeverLogged() {
        Broker broker = cluster.broker(1);
        String expired = provider.token("admin", IdentityProvider.AUDIENCE, Duration.ofHours(-1));
        for (String header : List.of(
                basic("admin", "hunter2"),
                basic("admin", ""),
                "Basic hunter2!",
                "hunter2",
                "Bearer hunter2",
                "Bearer " + expired)) {
            with(header, broker).get("/user").refused(401, "login_failed", "Authorization");
        }

        var large = new Http(broker, CLIENT, List.of()).unchecked("POST", "/produce", new byte[100_000]);
        assertThat(large.statusCode()).isEqualTo(401);
        assertThat(large.headers().firstValue("WWW-Authenticate").orElseThrow()).contains("Basic", "Bearer");
        assertAudited(() -> with(basic("admin", "hunter2"), broker).get("/user"), "login-failed user=\"admin\"");
        assertThat(broker.process().output()).doesNotContain("hunter2", expired);
    }

    @Test
    void eachRightOpensOnlyWhatItNamesOnEitherBroker() {
        fill("orders");
        grant("ann", DESCRIBE, TOPIC, "orders");
        grant("ann", DESCRIBE, GROUP, "payroll");
        for (Broker broker : cluster.brokers()) {
            Http ann = as("ann", broker);
            assertThat(Http.each(ann.get("/topics").ok().get("topics"), "name")).containsExactly("orders");
            assertThat(ann.get("/brokers").ok().get("topics").asInt()).isOne();
            JsonNode orders = ann.get("/topics/orders").ok();
            assertThat(Http.each(orders.get("partitions"), "end_offset")).containsExactly("1", "1");
            assertThat(orders.get("config").isNull()).isTrue();
            JsonNode group = ann.get("/groups/payroll").ok();
            assertThat(group.get("members")).hasSize(1);
            assertThat(group.get("partitions").toString() + group.at("/members/0/partitions"))
                    .isEqualTo("[][]");
            ann.get("/topics/orders/partitions/0/records").refused(403, "topic_authorization_failed", null);
            ann.post("/produce", "{'topic':'orders','value':'x'}").refused(403, "topic_authorization_failed", null);
            ann.delete("/topics/orders").refused(403, "topic_authorization_failed", null);
        }

        grant("ann", READ, TOPIC, "orders");
        grant("ann", WRITE, TOPIC, "*");
        for (Broker broker : cluster.brokers()) {
            Http ann = as("ann", broker);
            for (int partition = 0; partition < 2; partition++) {
                ann.post("/produce", "{'topic':'orders','partition':%d,'value':'x'}", partition)
                        .ok();
                assertThat(ann.get("/topics/orders/partitions/" + partition + "/records")
                                .ok()
                                .get("records"))
                        .hasSize(1 + broker.id());
            }
            assertThat(ann.post("/produce", "{'topic':'new','value':'x'}")
                            .refused(403, "topic_authorization_failed", null))
                    .contains("may not create it");
            assertThat(ann.post("/produce", "{'topic':'__consumer_offsets','value':'x'}")
                            .status())
                    .isEqualTo(400);
        }
    }

    @Test
    void aNewTopicsCountsAreToldOnlyToOneWhoMayDescribeIt() {
        grant("carl", CREATE, TOPIC, "*");
        grant("carl", DESCRIBE, TOPIC, "seen");
        Http carl = as("carl", cluster.broker(1));

        JsonNode seen = carl.post("/topics", "{'name':'seen','partitions':3}").ok();
        assertThat(seen.get("partitions").asInt()).isEqualTo(3);
        assertThat(seen.get("replication_factor").asInt()).isOne();

        JsonNode unseen = carl.post("/topics", "{'name':'unseen'}").ok();
        assertThat(unseen.get("partitions").isNull()).isTrue();
        assertThat(unseen.get("replication_factor").isNull()).isTrue();
        var asCarl = Map.of(
                "MILLRACE_TOKEN",
                provider.token("carl", IdentityProvider.AUDIENCE, Duration.ofHours(1)),
                "MILLRACE_CA_FILE",
                CA.file().toString());
        assertThat(millrace(asCarl, "topic", "create", "typed").awaitSuccess())
                .isEqualToIgnoringNewLines("Created typed.");
    }

    @Test
    void aConsumerBelongsToItsUserAndLosesWhatTheyLose() {
        fill("mail");
        AclBinding reading = grant("ben", READ, TOPIC, "mail");
        grant("ben", READ, GROUP, "mail");
        for (Broker broker : cluster.brokers()) {
            Http ben = as("ben", broker);
            String id = ben.post("/subscribe", "{'group_id':'mail','topics':['mail']}")
                    .ok()
                    .get("consumer_id")
                    .asText();

            Http other = as("admin", broker);
            other.get("/poll?group_id=mail").refused(404, "unknown_consumer", "group_id");
            other.post("/leave", "{'group_id':'mail','consumer_id':'%s'}", id)
                    .refused(404, "unknown_consumer", "consumer_id");

            assertThat(ben.get("/poll?group_id=mail").ok().get("records")).hasSize(2);
            ben.post("/commit", "{'group_id':'mail','offsets':{'mail-0':0}}").ok();
            ben.post("/commit", "{'group_id':'mail','offsets':{'payroll-0':0}}")
                    .refused(403, "topic_authorization_failed", null);
            if (broker.id() == 2) {
                get(admin.deleteAcls(List.of(reading.toFilter())).all());
                eventually()
                        .until(() -> ben.get("/poll?group_id=mail&wait_ms=0").status() == 403);
            }
            ben.post("/leave", "{'group_id':'mail'}").ok();
        }
    }

    @Test
    void aForwardedCallHasItsUsersRightsAndOnlyBrokersMayForward() {
        fill("far");
        AclBinding reading = grant("fay", READ, TOPIC, "far");
        grant("fay", READ, GROUP, "far");
        String id = as("fay", cluster.broker(1))
                .post("/subscribe", "{'group_id':'far','topics':['far']}")
                .ok()
                .get("consumer_id")
                .asText();
        String poll = "/poll?group_id=far&consumer_id=" + id;
        Http fay = as("fay", cluster.broker(2));
        assertThat(fay.get(poll).ok().get("records")).hasSize(2);
        as("admin", cluster.broker(2)).get(poll).refused(404, "unknown_consumer", "consumer_id");
        get(admin.deleteAcls(List.of(reading.toFilter())).all());
        eventually().until(() -> fay.get(poll).status() == 403);

        var call = new DescribeClusterRequestData();
        call.unknownTaggedFields().add(new RawTaggedField(COPY_HISTORY_TAG, NO_BODY));
        try (var superUser = cluster.broker(1).connectAs("admin")) {
            var reply = superUser.call(call, 0, DescribeClusterResponseData.class);
            assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.CLUSTER_AUTHORIZATION_FAILED);
            assertThat(reply.unknownTaggedFields()).isEmpty();
        }
    }

    @Test
    void usersAclsAndQuotasMadeOverHttpAreKafkasOwn() {
        Http operator = as("admin", cluster.broker(1));
        assertThat(operator.post("/users", "{'name':'uma','password':['hunter2']}")
                        .refused(400, "invalid_field", "password"))
                .doesNotContain("hunter2");
        operator.post("/users", "{'name':'uma','password':'thé'}").ok();
        assertThat(Http.each(operator.get("/users").ok().get("users"), "name")).contains("uma");
        Http uma = with(basic("uma", "thé"), cluster.broker(1));
        uma.get("/history").refused(403, "cluster_authorization_failed", null);
        uma.get("/history?topic=payroll").refused(403, "topic_authorization_failed", null);

        operator.post("/acls", "{'principal':'User:uma','operation':'DescribeConfigs','resource_type':'cluster'}")
                .ok();
        assertThat(operator.get("/acls?search=user:uma")
                        .ok()
                        .at("/acls/0/resource_name")
                        .asText())
                .isEqualTo("kafka-cluster");
        assertThat(uma.get("/user").ok().get("cluster_operations")).hasToString("[\"describe_configs\"]");
        assertThat(uma.get("/brokers/2/config").ok().toString()).doesNotContain(passwordOf("broker"));
        operator.post("/quotas", "{'user':'uma','client_id':'','limits':{'consumer_byte_rate':12345}}")
                .ok();
        assertThat(uma.get("/quotas").ok().toString())
                .contains(
                        "{\"user\":\"uma\",\"client_id\":\"\",\"ip\":null,\"limits\":{\"consumer_byte_rate\":12345.0}}");
        operator.post("/quotas", "{'user':'uma','limits':{'speed':1}}").refused(400, "invalid_request", null);

        String acl = "/acls?principal=User:uma&operation=describe_configs&resource_type=cluster";
        operator.delete(acl).ok();
        operator.delete(acl).refused(404, "unknown_acl", null);
        uma.get("/quotas").refused(403, "cluster_authorization_failed", null);
        operator.delete("/users/uma").ok();
        operator.delete("/users/uma").refused(404, "unknown_user", "name");
        eventually().until(() -> uma.get("/user").status() == 401);
    }

    @Test
    void aSessionServesOnEveryBrokerUntilItsPasswordChanges() {
        Http operator = as("admin", cluster.broker(1));
        operator.post("/users", "{'name':'sam','password':'first'}").ok();
        String session = with(basic("sam", "first"), cluster.broker(1))
                .send("POST", "/session", NO_BODY)
                .ok()
                .get("authorization")
                .asText();
        Http sam = with(session, cluster.broker(2));
        eventually().untilAsserted(() -> assertThat(nameOf(sam)).isEqualTo("sam"));
        sam.get("/users").refused(403, "cluster_authorization_failed", null);
        sam.send("POST", "/session", NO_BODY).refused(400, "missing_field", "Authorization");
        assertThat(with("Session AQ", cluster.broker(2)).get("/user").refused(401, "login_failed", "Authorization"))
                .contains("Log in again");

        operator.post("/users", "{'name':'sam','password':'second'}").ok();
        eventually().until(() -> sam.get("/user").status() == 401);
    }

    @Test
    void aSessionThatIsEndedServesOnNoBroker() {
        Http byPassword = with(basic("admin", Security.passwordOf("admin")), cluster.broker(1));
        String session = byPassword
                .send("POST", "/session", NO_BODY)
                .ok()
                .get("authorization")
                .asText();
        assertThat(nameOf(with(session, cluster.broker(2)))).isEqualTo("admin");

        with(session, cluster.broker(1)).delete("/session").ok();
        with(session, cluster.broker(1)).get("/user").refused(401, "login_failed", "Authorization");
        eventually().until(() -> with(session, cluster.broker(2)).get("/user").status() == 401);
        byPassword.delete("/session").refused(400, "missing_field", "Authorization");
    }

    @Test
    void whatIsForOperatorsNamesOnlyWhatTheyMayDescribe() {
        fill("public");
        grant("prometheus", DESCRIBE, CLUSTER, "kafka-cluster");
        grant("prometheus", DESCRIBE, TOPIC, "public");

        // A scrape leaves the groups out if their lag is slow to come.
        eventually()
                .untilAsserted(
                        () -> assertThat(metricsFor("admin")).contains("topic=\"payroll\"", "group=\"payroll\""));
        assertThat(metricsFor("prometheus")).contains("topic=\"public\"").doesNotContain("payroll");

        assertThat(as("admin", cluster.broker(1)).get("/balance").ok().toString())
                .contains("payroll");
        assertThat(as("prometheus", cluster.broker(1)).get("/balance").ok().toString())
                .contains("public")
                .doesNotContain("payroll");
    }

    @Test
    void quotasCountWhatGoesOverHttp() {
        fill("bulk");
        grant("greedy", WRITE, TOPIC, "bulk");
        grant("greedy", READ, TOPIC, "bulk");
        var limits = List.of(
                new ClientQuotaAlteration.Op("producer_byte_rate", 100.0),
                new ClientQuotaAlteration.Op("consumer_byte_rate", 100.0));
        get(admin.alterClientQuotas(
                        List.of(new ClientQuotaAlteration(new ClientQuotaEntity(Map.of("user", "greedy")), limits)))
                .all());
        Http greedy = as("greedy", cluster.broker(1));
        String record = "{'topic':'bulk','partition':1,'value':'" + "x".repeat(50_000) + "'}";

        eventually().until(() -> greedy.post("/produce", record).status() == 429);
        greedy.get("/topics/bulk/partitions/1/records").ok();
        greedy.get("/topics/bulk/partitions/1/records").refused(429, "quota_exceeded", null);
        greedy.get("/topics/bulk").ok();
        as("admin", cluster.broker(1)).post("/produce", record).ok();
    }

    @Test
    void drainingAndPinningRevealNoTopic() {
        cluster.clients().createTopic(new NewTopic("mirrored", Map.of(0, List.of(1, 2))));
        grant("operator", AclOperation.ALTER, ResourceType.CLUSTER, "kafka-cluster");
        Http operator = as("operator", cluster.broker(1));

        assertThat(send(operator, "POST /brokers/{id}/drain", "").body())
                .contains("too_few_brokers")
                .doesNotContain("mirrored");
        assertThat(send(as("admin", cluster.broker(1)), "POST /brokers/{id}/drain", "")
                        .body())
                .contains("mirrored");
        for (String route : List.of("POST /topics/{topic}/pin", "DELETE /topics/{topic}/pin")) {
            assertThat(send(operator, route, "mirrored").body().replace("mirrored", "absent"))
                    .isEqualTo(send(operator, route, "absent").body());
        }
        get(admin.deleteTopics(List.of("mirrored")).all());
    }

    @Test
    @Slow
    void aLinkIsChangedOnlyWithAlterAndNamesOnlyWhatItsUserMayDescribe() {
        grant("mover", AclOperation.ALTER, CLUSTER, "kafka-cluster");
        grant("mover", DESCRIBE, TOPIC, "copy-open");
        grant("watcher", DESCRIBE, CLUSTER, "kafka-cluster");
        Http mover = as("mover", cluster.broker(1));
        Http watcher = as("watcher", cluster.broker(1));
        try (var source = Cluster.ofSize(1).start()) {
            for (String topic : List.of("copy-open", "copy-secret"))
                source.clients().createTopic(new NewTopic(topic, 1, (short) 1));
            String link = "{'name':'old','from':'%s','acls':false,'quotas':false}";
            assertThat(mover.post("/links", link, source.bootstrap()).ok().toString())
                    .contains("copy-open")
                    .doesNotContain("copy-secret");
            SAMPLES.keySet().stream()
                    .filter(route -> route.contains("/links"))
                    .forEach(route -> assertThat(send(watcher, route, "old").statusCode())
                            .as(route)
                            .isEqualTo(route.startsWith("GET") ? 200 : 403));

            get(source.clients().admin().deleteTopics(List.of("copy-secret")).all());
            for (String target : List.of("/links", "/links/old")) {
                eventually().untilAsserted(() -> {
                    assertThat(as("admin", cluster.broker(1)).get(target).ok().toString())
                            .contains("no longer shows the topic copy-secret");
                    assertThat(mover.get(target).ok().toString())
                            .contains("you may not describe")
                            .doesNotContain("copy-secret");
                });
            }
            assertThat(metricsFor("watcher")).contains("link=\"old\"").doesNotContain("copy-");
            String id = mover.post("/links/old/verify", "{}").ok().get("id").asText();
            eventually()
                    .untilAsserted(() -> assertThat(mover.post("/links/old/verify", "{'id':'%s'}", id)
                                    .ok()
                                    .toString())
                            .contains("you may not describe")
                            .doesNotContain("copy-secret"));
            Http.Reply refused = mover.post("/links/old/promote", "{}");
            refused.refused(409, "link_not_ready", null);
            assertThat(refused.json().toString()).doesNotContain("copy-secret");
            assertThat(mover.delete("/links/old").ok().toString())
                    .contains("copy-open")
                    .doesNotContain("copy-secret");
        }
        get(admin.deleteTopics(List.of("copy-open", "copy-secret")).all());
    }

    @Test
    void aClientCannotCommitOffsetsAsALinkDoes() {
        fill("imported");
        grant("bob", READ, TOPIC, "imported");
        grant("bob", READ, GROUP, "imported");
        var topic = new OffsetCommitRequestTopic()
                .setName("imported")
                .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(1)));
        var plain = new OffsetCommitRequestData().setGroupId("imported").setTopics(List.of(topic));
        OffsetCommitRequestData tagged = plain.duplicate();
        byte[] now = ByteBuffer.allocate(Long.BYTES)
                .putLong(System.currentTimeMillis())
                .array();
        tagged.unknownTaggedFields().add(new RawTaggedField(IMPORTED_AT_TAG, now));

        assertThat(commitAtEachBroker("bob", tagged)).containsOnly(Errors.CLUSTER_AUTHORIZATION_FAILED);
        assertThat(get(admin.listConsumerGroupOffsets("imported").partitionsToOffsetAndMetadata()))
                .isEmpty();
        assertThat(commitAtEachBroker("bob", plain)).contains(Errors.NONE);
    }

    @Test
    void theCommandLineTakesAKafkaClientsFileOrTheEnvironment() throws IOException {
        Path file = Files.writeString(
                Scratch.directory("client").resolve("client.properties"),
                SECURITY.clientSettings("admin").entrySet().stream()
                        .map(String::valueOf)
                        .collect(Collectors.joining("\r\n")));
        var wrong = Map.of(
                "MILLRACE_USER",
                "admin",
                "MILLRACE_PASSWORD",
                "hunter2",
                "MILLRACE_CA_FILE",
                CA.file().toString());
        var token = Map.of(
                "MILLRACE_TOKEN", provider.token("admin", IdentityProvider.AUDIENCE, Duration.ofHours(1)) + "\n");

        assertThat(millrace(Map.of(), "topic", "list", "--command-config", file.toString())
                        .awaitSuccess())
                .contains("payroll");
        assertThat(millrace(token, "group", "list", "--ca-file", CA.file().toString())
                        .awaitSuccess())
                .contains("payroll");
        Map.of(wrong, "The broker refused the login", token, "not from a trusted authority")
                .forEach((environment, complaint) -> {
                    ChildProcess refused = millrace(environment, "produce", "payroll", "x");
                    assertThat(refused.awaitExit()).isOne();
                    assertThat(refused.output()).contains(complaint).hasLineCount(1);
                });
    }

    private static ChildProcess millrace(Map<String, String> environment, String... args) {
        var command = new ProcessBuilder(Checkout.millrace().toString());
        command.command().addAll(List.of(args));
        command.environment().putAll(environment);
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().put("MILLRACE_URL", cluster.broker(1).httpUrl());
        // The JVM announces these, on a line of its own.
        command.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        return ChildProcess.start("millrace", command);
    }

    /** Makes a topic with a partition on each broker, and a record in each. */
    private static void fill(String name) {
        cluster.clients()
                .fill(cluster.clients().createTopic(new NewTopic(name, Map.of(0, List.of(1), 1, List.of(2)))), 2);
    }

    /** Returns once both brokers know, which a topic made after it shows. */
    private static AclBinding grant(String user, AclOperation operation, ResourceType type, String name) {
        var binding = new AclBinding(
                new ResourcePattern(type, name, PatternType.LITERAL),
                new AccessControlEntry("User:" + user, "*", operation, AclPermissionType.ALLOW));
        get(admin.createAcls(List.of(binding)).all());
        cluster.clients().createTopic(new NewTopic(Clients.uniqueName("marker"), Map.of(0, List.of(1), 1, List.of(2))));
        return binding;
    }

    /** The audit log is rationed, and other tests may have used up this moment's lines. */
    private static void assertAudited(Runnable refusedByFirstBroker, String part) {
        eventually().untilAsserted(() -> {
            refusedByFirstBroker.run();
            assertThat(cluster.broker(1).process().output()).contains(part);
        });
    }

    private static List<Errors> commitAtEachBroker(String user, OffsetCommitRequestData request) {
        List<Errors> answers = new ArrayList<>();
        for (Broker broker : cluster.brokers()) {
            try (var client = broker.connectAs(user)) {
                var reply = client.call(request, 9, OffsetCommitResponseData.class);
                answers.add(
                        Errors.forCode(reply.topics().get(0).partitions().get(0).errorCode()));
            }
        }
        return answers;
    }

    private static String metricsFor(String user) {
        return cluster.brokers().stream()
                .map(broker ->
                        as(user, broker).unchecked("GET", "/metrics", NO_BODY).body())
                .collect(Collectors.joining());
    }

    private static HttpResponse<String> send(Http http, String route, String name) {
        Sample sample = SAMPLES.get(route);
        return http.unchecked(
                route.substring(0, route.indexOf(' ')),
                sample.target().replace("NAME", name),
                sample.body().replace("NAME", name).replace('\'', '"').getBytes(UTF_8));
    }

    private static String nameOf(Http http) {
        return http.get("/user").ok().get("name").asText();
    }

    private static Http as(String user, Broker broker) {
        return with("Bearer " + provider.token(user, IdentityProvider.AUDIENCE, Duration.ofHours(1)), broker);
    }

    private static Http with(String authorization, Broker broker) {
        return new Http(broker, CLIENT, List.of("Authorization", authorization));
    }

    private static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    private static HttpClient clientWith(SSLContext context) {
        return HttpClient.newBuilder()
                .version(HttpClient.Version.HTTP_1_1)
                .sslContext(context)
                .build();
    }
}
