package io.millrace.compat.sasl;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.ecosystem.Python;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeUserScramCredentialsRequestData;
import org.apache.kafka.common.message.DescribeUserScramCredentialsResponseData;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Three new brokers with nothing but SASL_SSL, who log in to each other with SCRAM. Sessions are short, so that every
 * lasting connection has to log in again.
 */
@CompatTest
@Slow
@MillraceOnly("Kafka needs its first SCRAM users when it is formatted")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class SecuredClusterTest {
    private static final Security SECURITY = Security.saslSsl();
    private static final Duration SESSION = Duration.ofSeconds(2);
    private static final String FIRST_USER = "root";

    /** A listener whose sessions last, for the clients that cannot renew them. */
    private static final String OUTSIDE = "OUTSIDE";

    private static Cluster cluster;

    @TempDir
    private Path files;

    @BeforeAll
    static void start() {
        cluster = Cluster.ofSize(3)
                .secured(SECURITY)
                .set("sasl.mechanism.inter.broker.protocol", "SCRAM-SHA-512")
                .set("sasl.scram.initial.user", FIRST_USER)
                .set("sasl.scram.initial.password", Security.passwordOf(FIRST_USER))
                .set(SECURITY.settingOf("PLAIN", "connections.max.reauth.ms"), SESSION.toMillis())
                .set(SECURITY.settingOf("SCRAM-SHA-512", "connections.max.reauth.ms"), SESSION.toMillis())
                .configure(broker -> broker.listen(OUTSIDE, "SASL_SSL")
                        .set(
                                "listener.name.outside.plain.sasl.jaas.config",
                                broker.setting(SECURITY.settingOf("PLAIN", "sasl.jaas.config"))))
                .set("offsets.topic.num.partitions", 3)
                .start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @Test
    @Order(1)
    void theFirstUserMakesAnotherWithKafkaConfigsWhoUsesKcat() throws IOException {
        Path login = Files.write(
                files.resolve("client.properties"),
                SECURITY
                        .clientSettings("SCRAM-SHA-256", FIRST_USER, Security.passwordOf(FIRST_USER))
                        .entrySet()
                        .stream()
                        .map(Object::toString)
                        .toList());
        Tool.CONFIGS.run(
                "--bootstrap-server",
                cluster.bootstrap(),
                "--command-config",
                login,
                "--alter",
                "--user",
                "dora",
                "--add-config",
                "SCRAM-SHA-256=[password=dora-s3cret],SCRAM-SHA-512=[iterations=8192,password=dora-s3cret]");

        Topic topic = cluster.clients().createTopic(3, Map.of());
        Path lines = Files.writeString(files.resolve("lines"), "one\ntwo\n");
        // A broker knows of the user a moment after the one that made her.
        for (Broker broker : cluster.brokers()) eventually().until(() -> knowsDora(broker));
        Tool.KCAT.runReading(lines, kcat("SCRAM-SHA-256", "dora", "-P", "-t", topic.name()));
        assertThat(Tool.KCAT
                        .run(kcat("SCRAM-SHA-512", "dora", "-C", "-e", "-t", topic.name()))
                        .lines())
                .containsExactlyInAnyOrder("one", "two");
        assertThat(Tool.KCAT.run(kcat("PLAIN", "alice", "-L"))).contains("3 brokers");
    }

    @Test
    @Order(2)
    void kafkaPythonWritesAndReadsInAGroup() {
        Topic topic = cluster.clients().createTopic(3, Map.of());
        assertThat(Python.run(
                        "sasl_kafka_python.py",
                        cluster.broker(1).address(OUTSIDE),
                        SECURITY.authorityFile().toString(),
                        topic.name(),
                        "PLAIN:alice:" + Security.passwordOf("alice"),
                        "SCRAM-SHA-256:root:" + Security.passwordOf(FIRST_USER),
                        "SCRAM-SHA-512:root:" + Security.passwordOf(FIRST_USER)))
                .containsExactly("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512");
    }

    @Test
    @Order(3)
    void theJavaClientLosesNothingThroughRenewalsAndACrash() {
        try (var load = Load.steady(cluster.clients(), cluster.clients().createTopic(3, Map.of()))) {
            load.sustain(SESSION.multipliedBy(2));
            for (Broker broker : cluster.brokers()) {
                assertThat(broker.process().output()).doesNotContain("lease is revoked", "login-failed", "s3cret");
            }
            cluster.broker(3).kill();
            load.awaitProgress();
            load.verify();
        }
        eventually().untilAsserted(() -> assertThat(output(1) + output(2)).contains("Broker 3 refuses connections"));
    }

    @Test
    @Order(4)
    void aBrokerWithTheWrongPasswordSaysSoAndAccusesNobody() {
        cluster.broker(3).kill();
        cluster.broker(3)
                .set(
                        SECURITY.settingOf("SCRAM-SHA-512", "sasl.jaas.config"),
                        Security.jaas("SCRAM-SHA-512", Security.BROKER, "stale-s3cret"))
                .start();
        eventually().untilAsserted(() -> {
            assertThat(output(3)).contains("This broker cannot log in to");
            assertThat(output(1))
                    .containsPattern("(?s)(login-failed user=\"broker\".*?reason=\"wrong password\".*?){3}");
        });
        assertThat(output(3)).doesNotContain("lease is revoked", "s3cret");
    }

    private static boolean knowsDora(Broker broker) {
        try (var client = broker.connect()) {
            return client
                    .call(
                            new DescribeUserScramCredentialsRequestData(),
                            0,
                            DescribeUserScramCredentialsResponseData.class)
                    .results()
                    .stream()
                    .anyMatch(result -> result.user().equals("dora"));
        } catch (UncheckedIOException sessionEnded) {
            return false;
        }
    }

    private static String output(int brokerId) {
        return cluster.broker(brokerId).process().output();
    }

    private static Object[] kcat(String mechanism, String user, String... args) {
        var words = new ArrayList<>(List.of("-b", cluster.broker(1).address(OUTSIDE)));
        Map.of(
                        "security.protocol",
                        "SASL_SSL",
                        "ssl.ca.location",
                        SECURITY.authorityFile(),
                        "sasl.mechanism",
                        mechanism,
                        "sasl.username",
                        user,
                        "sasl.password",
                        Security.passwordOf(user))
                .forEach((name, value) -> words.addAll(List.of("-X", name + "=" + value)));
        words.addAll(List.of(args));
        return words.toArray();
    }
}
