package io.millrace.compat.kubernetes;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import java.io.IOException;
import java.net.http.HttpRequest.BodyPublishers;
import java.util.Base64;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Real brokers and real etcd, started from the commands, variables and files that the Helm chart renders. */
@CompatTest
@Slow
@MillraceOnly("This is Millrace's chart")
class ChartBrokersTest {
    private static final String TOPIC = "orders";

    private final Helm helm;

    ChartBrokersTest() throws IOException {
        helm = new Helm();
    }

    @BeforeAll
    static void needsACurrentEtcd() {
        var version = new ProcessBuilder("sh", "-c", "\"${MILLRACE_ETCD:-etcd}\" --version || true");
        assumeTrue(
                ChildProcess.start("etcd-version", version).awaitSuccess().matches("(?s)etcd Version: 3\\.[5-9].*"),
                "The chart's probes need a binary of etcd 3.5 or later");
    }

    @Test
    void theDefaultsSpanZonesAndARestartedBrokerIsReadyOnlyOnceInSync() throws IOException {
        try (var release = new LoopbackRelease(helm.render(), Map.of())) {
            release.start();
            Map<String, Object> client =
                    Map.of("bootstrap.servers", release.pods("millrace").get(0).address("client"));
            assertThat(awaitBrokers(client, 3))
                    .map(Node::id, Node::rack)
                    .containsExactlyInAnyOrder(tuple(0, "zone-0"), tuple(1, "zone-1"), tuple(2, "zone-2"));
            produce(client, "before");

            LoopbackPod last = release.pods("millrace").get(2);
            assertThat(last.process().terminate()).isIn(Broker.CLEAN_EXITS);
            produce(client, "meanwhile");
            last.start();
            last.awaitReady();

            assertThat(last.send(last.request("http", "http", "/metrics")).body())
                    .contains("millrace_cluster_under_replicated_partitions 0.0");
            assertThat(consume(client, 2)).containsExactly("before", "meanwhile");
        }
    }

    @Test
    @LongRun
    void theGuidesValuesEnforceTlsLoginsAndAcls() throws IOException {
        var authority = new Authority();
        var etcdAuthority = new Authority();
        var etcd = etcdAuthority.issue("CN=etcd").bundle();
        var secrets = Map.of(
                "millrace-tls",
                        Map.of(
                                "ca.crt",
                                authority.pem(),
                                "tls-combined.pem",
                                authority.issue("CN=millrace").pem()),
                "millrace-etcd-tls",
                        Map.of(
                                "ca.crt",
                                etcdAuthority.pem(),
                                "tls.crt",
                                etcd.getCertificatePEM(),
                                "tls.key",
                                etcd.getPrivateKeyPEM()),
                // As `--from-file` makes them, with a line end.
                "millrace-sasl", Map.of("admin-password", "admin-s3cret\n", "broker-password", "s3cret \"\\$;\n"));
        Manifests chart = helm.render(
                helm.guidesValues(),
                "replicas=2",
                "external.host=127.0.0.1",
                "external.type=NodePort",
                "config.num\\.partitions=1");

        try (var release = new LoopbackRelease(chart, secrets)) {
            List<LoopbackPod> brokers = release.pods("millrace");
            brokers.forEach(pod -> pod.trust(authority.sslContext()));
            release.start();
            LoopbackPod first = brokers.get(0);
            Map<String, Object> admin = login(authority, first.address("client"), "admin");
            awaitBrokers(admin, 2);
            produce(admin, "secret");
            assertThat(consume(admin, 1)).containsExactly("secret");

            try (var client = Admin.create(admin)) {
                var credential = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
                get(client.alterUserScramCredentials(List.of(
                                new UserScramCredentialUpsertion("bob", credential, Security.passwordOf("bob"))))
                        .all());
            }
            eventually()
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> produce(login(authority, first.address("client"), "bob"), "no"))
                            .isInstanceOf(AuthorizationException.class));

            var scrape = first.request(chart.get("ServiceMonitor", "millrace").at("/spec/endpoints/0"));
            assertThat(first.send(scrape).statusCode()).isEqualTo(401);
            scrape.header(
                    "Authorization",
                    "Basic " + Base64.getEncoder().encodeToString("admin:admin-s3cret".getBytes(UTF_8)));
            assertThat(first.send(scrape).body()).contains("millrace_store_available 1.0");
            assertThat(first.send(scrape.uri(scrape.build().uri().resolve("/brokers")))
                            .body())
                    .contains(
                            chart.get("Service", "millrace-external-0")
                                    .at("/spec/ports/0/nodePort")
                                    .asText(),
                            chart.get("Service", "millrace-external-1")
                                    .at("/spec/ports/0/nodePort")
                                    .asText());

            first.exec(List.of("bash", "/etc/millrace/conf/millrace.sh", "metadata", "backup", "--to", "/tmp/backup"))
                    .awaitSuccess();
            assertThat(first.mount("/tmp").resolve("backup")).isNotEmptyFile();

            LoopbackPod member = release.pods("millrace-etcd").get(0);
            member.trust(etcdAuthority.sslContext());
            assertThatThrownBy(() -> member.send(member.request("https", "client", "/version")))
                    .hasRootCauseInstanceOf(IOException.class);
            member.trust(etcdAuthority.issue("CN=client").sslContext());
            assertThat(member.send(member.request("https", "client", "/version"))
                            .body())
                    .contains("etcdserver");
            assertThat(brokers).noneMatch(pod -> pod.process().output().contains("s3cret"));
        }
    }

    @Test
    void aBrokerOnAnotherEtcdServesItsExternalListener() throws IOException {
        try (var etcd = EtcdCluster.start(1);
                var release = new LoopbackRelease(
                        helm.render(
                                "replicas=1",
                                "zones.enabled=false",
                                "--kube-version=1.28.0",
                                "etcd.endpoints={" + etcd.endpointsSetting() + "}",
                                "external.enabled=true",
                                "external.allowInsecure=true",
                                "external.host=localhost"),
                        Map.of())) {
            release.start();
            LoopbackPod broker = release.pods("millrace").get(0);
            Map<String, Object> outside = Map.of("bootstrap.servers", broker.address("external"));

            assertThat(release.manifests.objects())
                    .noneMatch(object -> Manifests.nameOf(object).endsWith("etcd"));
            assertThat(awaitBrokers(outside, 1))
                    .map(Node::host, Node::port, Node::rack)
                    .containsExactly(tuple("localhost", broker.port("9094"), null));
            produce(outside, "from outside");
            assertThat(consume(outside, 1)).containsExactly("from outside");
        }
    }

    @Test
    void aBrokerThatIsNotToldItsZoneDoesNotStart() throws IOException {
        try (var release = new LoopbackRelease(helm.render(), Map.of())) {
            LoopbackPod broker = release.pods("millrace").get(0);
            broker.fields.keySet().removeIf(field -> field.contains("zone"));

            assertThat(broker.start().awaitExit()).isOne();
            assertThat(broker.process().output()).contains("zones.enabled");
        }
    }

    /** The guide's steps, through etcd's HTTP API in place of {@code etcdctl}. */
    @Test
    @LongRun
    void anEtcdMemberThatLostItsVolumeIsReplaced() throws IOException {
        try (var release = new LoopbackRelease(helm.render(), Map.of())) {
            List<LoopbackPod> members = release.pods("millrace-etcd");
            for (LoopbackPod member : members) member.start();
            members.forEach(LoopbackPod::awaitReady);
            LoopbackPod lost = members.get(1);
            String id = call(lost, "list", "{}").at("/header/member_id").asText();
            lost.kill();
            Scratch.empty(lost.mount("/var/lib/etcd"));
            assertThat(lost.start().awaitExit()).isNotZero();

            call(members.get(0), "remove", "{\"ID\": \"" + id + "\"}");
            call(members.get(0), "add", "{\"peerURLs\": [\"http://" + lost.address("peer") + "\"]}");
            ((ObjectNode) release.manifests.get("ConfigMap", "millrace-etcd").get("data"))
                    .put("initial-cluster-state", "existing");
            lost.start();
            lost.awaitReady();

            assertThat(call(lost, "list", "{}").findValuesAsText("name"))
                    .containsExactlyInAnyOrderElementsOf(
                            members.stream().map(member -> member.name).toList());
        }
    }

    private static JsonNode call(LoopbackPod member, String operation, String body) throws IOException {
        var request = member.request("http", "client", "/v3/cluster/member/" + operation)
                .POST(BodyPublishers.ofString(body));
        return new ObjectMapper()
                .readTree(eventually()
                        .until(() -> member.send(request), reply -> reply.statusCode() == 200)
                        .body());
    }

    private static Map<String, Object> login(Authority authority, String address, String user) {
        Map<String, Object> settings = new HashMap<>(authority.settings());
        settings.put("bootstrap.servers", address);
        settings.put("security.protocol", "SASL_SSL");
        settings.put("sasl.mechanism", "SCRAM-SHA-512");
        settings.put("sasl.jaas.config", Security.jaas("SCRAM-SHA-512", user, Security.passwordOf(user)));
        return settings;
    }

    private static Collection<Node> awaitBrokers(Map<String, Object> client, int count) {
        try (var admin = Admin.create(client)) {
            return eventually().until(() -> get(admin.describeCluster().nodes()), nodes -> nodes.size() == count);
        }
    }

    /** With zstd, for which the broker loads a native library from its temporary directory. */
    private static void produce(Map<String, Object> client, String value) {
        Map<String, Object> settings = new HashMap<>(client);
        settings.put("compression.type", "zstd");
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            get(producer.send(new ProducerRecord<>(TOPIC, value)));
        }
    }

    private static List<String> consume(Map<String, Object> client, int count) {
        try (var consumer = new KafkaConsumer<>(client, new StringDeserializer(), new StringDeserializer())) {
            consumer.assign(List.of(new TopicPartition(TOPIC, 0)));
            consumer.seekToBeginning(consumer.assignment());
            return Clients.poll(consumer, count).stream()
                    .map(ConsumerRecord::value)
                    .toList();
        }
    }
}
