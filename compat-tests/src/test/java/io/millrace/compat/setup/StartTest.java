package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.FullPriority;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What an operator sees of {@code millrace start}. */
@CompatTest
@MillraceOnly("Kafka has its own scripts and messages")
@Slow
class StartTest {
    private final Path home = Scratch.directory("start");
    private final int port = Ports.reserve();

    @Test
    void aKafkaFileFromWindowsStartsABrokerOnTwoListeners() throws IOException {
        int inner = Ports.reserve();
        String file = """
                process.roles=broker,controller
                controller.quorum.bootstrap.servers=localhost:9093
                controller.listener.names=CONTROLLER
                listeners=OUTER://127.0.0.1:%d,INNER://127.0.0.1:%d,CONTROLLER://:9093
                advertised.listeners=OUTER://broker.example:443
                listener.security.protocol.map=OUTER:PLAINTEXT,INNER:PLAINTEXT,CONTROLLER:PLAINTEXT
                inter.broker.listener.name=INNER
                node.id=4
                """.formatted(port, inner);
        Files.writeString(home.resolve("server.properties"), "\uFEFF" + file.replace("\n", " \r\n"));

        try (var broker = ready(millrace("start", "server.properties", "--override", "node.id=5"))) {
            assertThat(advertisedOn(port)).isEqualTo("5 broker.example:443");
            assertThat(advertisedOn(inner)).isEqualTo("5 127.0.0.1:" + inner);
            assertThat(broker.terminate()).isZero();
            assertThat(broker.output().lines().filter(line -> line.contains("WARN")))
                    .singleElement()
                    .asString()
                    .contains("process.roles", "the CONTROLLER listener");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            num.partitons=3                    | Did you mean num.partitions?
            num.partitions=many                | for num.partitions
            authorizer.class.name=x.Authorizer | Millrace loads no other
            zookeeper.connect=localhost:2181   | remove zookeeper.connect
            """)
    void aBadSettingIsRefused(String setting, String cause) throws IOException {
        assertRefused(cause, setting);
    }

    @Test
    void aCodecThatCannotLoadIsNamedAtStart() throws IOException {
        Path noDirectory = Files.createFile(home.resolve("tmp"));
        try (var cluster = Cluster.ofSize(1)
                .configure(broker -> broker.setSystemProperty("java.io.tmpdir", noDirectory.toString()))
                .start()) {
            eventually()
                    .untilAsserted(() -> assertThat(cluster.broker(1).process().output())
                            .contains(
                                    "The snappy codec cannot load",
                                    "The zstd codec cannot load",
                                    "unpacked into " + noDirectory));
        }
    }

    @Test
    void aMissingFileIsRefused() {
        ChildProcess process = millrace("start", "absent.properties");
        assertThat(process.awaitExit()).isEqualTo(1);
        assertThat(process.output()).isEqualTo("millrace: The settings file absent.properties does not exist.\n");
    }

    @Test
    void aSettingInPlaceOfTheFileIsPointedToItsOption() {
        ChildProcess process = millrace("start", "num.partitions=3");
        assertThat(process.awaitExit()).isEqualTo(1);
        assertThat(process.output()).contains("use --override num.partitions=3");
    }

    @Test
    void aTakenPortIsRefused(Broker running) throws IOException {
        assertRefused(Integer.toString(running.port()), "listeners=PLAINTEXT://" + running.address());
    }

    @Test
    void aTakenHttpPortIsRefused(Broker running) throws IOException {
        assertRefused("Set http.listener to another address", "http.listener=" + running.httpUrl());
    }

    @Test
    void kafkasDirectoryIsRefused() throws IOException {
        Files.writeString(
                Files.createDirectory(home.resolve("data")).resolve("meta.properties"), "version=1\nnode.id=1\n");
        assertRefused("is Apache Kafka's");
    }

    @Test
    void aDirectoryThatIsInUseOrAnothersIsRefused() throws IOException {
        try (var owner = ready(start())) {
            // Frozen, the owner keeps its lock and writes nothing, so any change to a file is the other's.
            owner.freeze();
            assertRefused("is locked", "listeners=PLAINTEXT://127.0.0.1:" + Ports.reserve());
            owner.thaw();
            assertThat(owner.terminate()).isZero();
        }
        assertRefused("belongs to node 1", "node.id=2");
        assertRefused("belongs to a single broker", "etcd.endpoints=http://127.0.0.1:" + Ports.reserve());
    }

    @Test
    void anEtcdThatIsNotThereIsNamed() throws IOException {
        String endpoint = "127.0.0.1:" + Ports.reserve();
        assertRefused(endpoint, "etcd.endpoints=http://" + endpoint);
    }

    @Test
    void misuseGetsTheUsage() {
        ChildProcess process = millrace();
        assertThat(process.awaitExit()).isEqualTo(2);
        assertThat(process.output()).contains("Usage: millrace", "start", "cluster");
    }

    @Test
    void theTarballRunsFromAnywhereThroughALink() throws IOException {
        String version = Checkout.version();
        assertThat(millrace("--version").awaitSuccess()).startsWith("Millrace " + version + " (commit ");
        Path tarball = Checkout.tarball();
        Path unpacked = Files.createDirectory(home.resolve("with space"));
        ChildProcess.start("tar", new ProcessBuilder("tar", "xzf", tarball.toString(), "-C", unpacked.toString()))
                .awaitSuccess();
        Path installed = unpacked.resolve("millrace-" + version);
        assertThat(installed.toFile().list())
                .containsExactlyInAnyOrder("bin", "conf", "lib", "THIRD-PARTY-NOTICES.txt", "sbom.cdx.json");
        Path link = Files.createSymbolicLink(home.resolve("link"), home.relativize(installed.resolve("bin/millrace")));

        String example = installed.resolve("conf/server.properties").toString();
        try (var broker = ready(run(link, "start", example, "--override", "listeners=PLAINTEXT://127.0.0.1:" + port))) {
            assertThat(advertisedOn(port)).isEqualTo("1 127.0.0.1:" + port);
            assertThat(broker.stdout()).contains("--bootstrap-server 127.0.0.1:" + port);
            assertThat(home.resolve("data")).isNotEmptyDirectory();
            eventually()
                    .untilAsserted(() -> assertThat(installed.resolve(".cache"))
                            .isDirectoryContaining(file -> file.toString().endsWith(".jsa")
                                    && file.toFile().length() > 0));
        }
    }

    /** One line, status 1, and every file as it was. */
    private void assertRefused(String cause, String... settings) throws IOException {
        Map<Path, Object> before = files();
        ChildProcess refused = start(settings);
        assertThat(refused.awaitExit()).isEqualTo(1);
        assertThat(refused.output()).hasLineCount(1).startsWith("millrace: ").contains(cause);
        assertThat(files()).isEqualTo(before);
    }

    private Map<Path, Object> files() throws IOException {
        Map<Path, Object> changeTimes = new TreeMap<>();
        try (var tree = Files.walk(home)) {
            for (Path path : tree.toList()) {
                changeTimes.put(path, Files.getLastModifiedTime(path));
            }
        }
        return changeTimes;
    }

    private ChildProcess start(String... settings) {
        var words = new ArrayList<>(List.of("start", "--override", "listeners=PLAINTEXT://127.0.0.1:" + port));
        List.of(settings).forEach(setting -> words.addAll(List.of("--override", setting)));
        return millrace(words.toArray(String[]::new));
    }

    private ChildProcess millrace(String... args) {
        return run(Checkout.millrace(), args);
    }

    private ChildProcess run(Path launcher, String... args) {
        var builder = new ProcessBuilder(launcher.toString()).directory(home.toFile());
        builder.command().addAll(List.of(args));
        if (builder.command().contains("start")) {
            builder.command().addAll(2, List.of("--override", "http.listener=http://127.0.0.1:" + Ports.reserve()));
        }
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        // The JVM announces these, on a line of its own.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        FullPriority.giveTo(builder);
        return ChildProcess.start("millrace", builder);
    }

    private static ChildProcess ready(ChildProcess broker) {
        eventually()
                .failFast(() -> !broker.isAlive())
                .until(() -> broker.stdout().contains("is listening on"));
        return broker;
    }

    private static String advertisedOn(int port) {
        try (var client = new RawClient(port)) {
            var broker = client.call(new MetadataRequestData(), 9, MetadataResponseData.class)
                    .brokers()
                    .iterator()
                    .next();
            return broker.nodeId() + " " + broker.host() + ":" + broker.port();
        }
    }
}
