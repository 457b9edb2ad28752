package io.millrace.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.UnixOperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The classes before shading. The shaded jar is tested in compat-tests. */
@Timeout(120)
class EmbeddedMillraceTest {
    @TempDir
    Path home;

    @Test
    void brokersInOneJvmShareNothing() throws Exception {
        try (var first = EmbeddedMillrace.start();
                var second = EmbeddedMillrace.start()) {
            assertThat(first.httpUrl()).startsWith("http://127.0.0.1:").isNotEqualTo(second.httpUrl());
            assertThat(List.of(send(first), send(first), send(second))).containsExactly(0L, 1L, 0L);
        }
    }

    @Test
    void aTopicIsCreatedWithItsSettingsAndOnlyOnce() throws Exception {
        try (var broker = EmbeddedMillrace.start();
                var admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()))) {
            broker.createTopic("prices", 2, Map.of("cleanup.policy", "compact"));

            var topic = new ConfigResource(ConfigResource.Type.TOPIC, "prices");
            var settings = admin.describeConfigs(List.of(topic)).all().get().get(topic);
            assertThat(settings.get("cleanup.policy").value()).isEqualTo("compact");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> broker.createTopic("prices", 2))
                    .withMessageContaining("already exists");
        }
    }

    @Test
    void nothingIsSyncedInATemporaryDirectory() throws Exception {
        assertThat(filesSyncedBy(Map.of())).isEmpty();
    }

    @Test
    void aGivenDirectoryIsSyncedAndKept() throws Exception {
        Path data = home.resolve("data");
        assertThat(filesSyncedBy(Map.of("log.dirs", data.toString())))
                .anyMatch(file -> file.startsWith(data.resolve("metadata").toString()))
                .anyMatch(file -> file.endsWith(".log"));

        try (var again = EmbeddedMillrace.start(Map.of("log.dir", data.toString()))) {
            assertThat(send(again)).isOne();
        }
    }

    @Test
    void aRefusedStartNamesItsCauseAndLeavesNoThread() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();

        assertThatIllegalArgumentException()
                .isThrownBy(() -> EmbeddedMillrace.start(Map.of("num.partitions", "many")))
                .withMessageContaining("num.partitions");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> EmbeddedMillrace.start(Map.of("etcd.endpoints", "http://127.0.0.1:1")))
                .withMessageContaining("Remove etcd.endpoints");
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String address = "127.0.0.1:" + taken.getLocalPort();
            assertThatIllegalStateException()
                    .isThrownBy(() -> EmbeddedMillrace.start(Map.of("listeners", "PLAINTEXT://" + address)))
                    .withMessageContaining("Cannot listen on " + address);
        }
        assertNoThreadSince(before);
    }

    @Test
    void anInterruptedThreadCanStartAndCloseABrokerAndStaysInterrupted() {
        Thread.currentThread().interrupt();
        EmbeddedMillrace.start(Map.of("log.dirs", home.toString())).close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(home.resolve("clean-shutdown")).exists();
    }

    @Test
    void aClosedBrokerRefusesTopicsAndMayBeClosedAgain() {
        var broker = EmbeddedMillrace.start(Map.of("http.listener", ""));
        broker.close();
        broker.close();

        assertThatIllegalStateException()
                .isThrownBy(() -> broker.createTopic("late", 1))
                .withMessage("The broker is closed.");
        assertThatIllegalStateException().isThrownBy(broker::httpUrl).withMessageContaining("http.listener");
    }

    @Test
    void aBrokerThatLosesItsDiskStopsAndSaysWhyOnClosing() throws Exception {
        Set<Thread> before = Thread.getAllStackTraces().keySet();
        Path data = home.resolve("data");
        var broker = EmbeddedMillrace.start(Map.of("log.dirs", data.toString()));
        send(broker);
        Files.move(data, home.resolve("moved"));

        var admin = Admin.create(Map.of("bootstrap.servers", broker.bootstrapServers()));
        admin.deleteTopics(List.of("orders"));
        await().atMost(Duration.ofMinutes(1))
                .until(() -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("millrace-embedded")));
        admin.close(Duration.ZERO);

        assertThatIllegalStateException().isThrownBy(broker::close).withMessageContaining(data.toString());
        assertNoThreadSince(before);
    }

    @Test
    void manyBrokersLeaveNoThreadAndNoDescriptor() throws InterruptedException {
        assumeTrue(
                ManagementFactory.getOperatingSystemMXBean() instanceof UnixOperatingSystemMXBean,
                "This system does not count descriptors");
        var system = (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        EmbeddedMillrace.start().close();
        long descriptors = system.getOpenFileDescriptorCount();
        Set<Thread> before = Thread.getAllStackTraces().keySet();

        for (int i = 0; i < 10; i++) {
            try (var broker = EmbeddedMillrace.start()) {
                broker.createTopic("orders", 2);
            }
            assertNoThreadSince(before);
        }
        assertThat(system.getOpenFileDescriptorCount()).isLessThan(descriptors + 10);
    }

    /** A pool counts as terminated just before its last thread ends, so each thread is given a moment. */
    private static void assertNoThreadSince(Set<Thread> before) throws InterruptedException {
        Set<Thread> added = new HashSet<>(Thread.getAllStackTraces().keySet());
        added.removeAll(before);
        added.removeIf(thread -> thread.getName().matches("CompletableFutureDelayScheduler|ForkJoinPool.commonPool.*"));
        for (Thread thread : added) thread.join(500);
        assertThat(added).noneMatch(Thread::isAlive);
    }

    /** Over a broker's whole life, with one record written. */
    private List<String> filesSyncedBy(Map<String, String> settings) throws Exception {
        Path events = home.resolve("events.jfr");
        try (var recording = new Recording()) {
            recording.enable("jdk.FileForce").withoutThreshold();
            recording.start();
            try (var broker = EmbeddedMillrace.start(settings)) {
                assertThat(send(broker)).isZero();
            }
            recording.stop();
            recording.dump(events);
        }
        return RecordingFile.readAllEvents(events).stream()
                .map(event -> event.getString("path"))
                .toList();
    }

    private static long send(EmbeddedMillrace broker) throws Exception {
        var strings = new StringSerializer();
        try (var producer =
                new KafkaProducer<>(Map.of("bootstrap.servers", broker.bootstrapServers()), strings, strings)) {
            return producer.send(new ProducerRecord<>("orders", "tea")).get().offset();
        }
    }
}
