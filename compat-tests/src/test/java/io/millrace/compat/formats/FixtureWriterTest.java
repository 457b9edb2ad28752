package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Writes the fixtures that {@code -Dmillrace.fixture} names. */
@CompatTest
@EnabledIfSystemProperty(
        named = "millrace.fixture",
        matches = ".+",
        disabledReason = "It adds files to the source tree")
class FixtureWriterTest {
    private final String name = System.getProperty("millrace.fixture");

    /** It has been through a restore, and keeps the backup in its directory. */
    @Test
    void aSingleBroker() throws IOException {
        try (var cluster = filled(1)) {
            Broker broker = cluster.broker(1);
            Path backup = broker.dataDir().resolve("backup");
            broker.stop();
            broker.metadata("backup", "--to", backup).awaitSuccess();
            broker.metadata("restore", "--from", backup).awaitSuccess();
            broker.start();
            broker.stop();
            new Fixture(name + "-single").save(cluster);
        }
    }

    /** As after a power cut: only the sync journal has the last record of {@code journaled}. All three had idempotency keys. */
    @Test
    void aKilledBroker() throws IOException {
        try (var cluster = filled(1)) {
            Broker broker = cluster.broker(1);
            Topic topic = cluster.clients()
                    .createTopic(new NewTopic("journaled", 1, (short) 1).configs(Map.of("retention.ms", "-1")));
            produceOnce(broker, "first");
            broker.stop();
            broker.start();
            produceOnce(broker, "second");
            Path segment = Segments.of(broker, topic.partition(0)).get(0);
            long syncedBytes = Files.size(segment);
            produceOnce(broker, "third");
            broker.kill();
            try (var file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
                file.truncate(syncedBytes);
            }
            new Fixture(name + "-killed").save(cluster);
        }
    }

    /** A partition is on its way to broker 2. */
    @Test
    void aCluster() throws IOException {
        try (var cluster = filled(2)) {
            Admin admin = cluster.clients().admin();
            Topic moving = cluster.clients().createTopic(new NewTopic("moving", Map.of(0, List.of(1))));
            cluster.clients().fill(moving, 3);
            cluster.broker(2).stop();
            get(admin.alterPartitionReassignments(
                            Map.of(moving.partition(0), Optional.of(new NewPartitionReassignment(List.of(2)))))
                    .all());
            assertThat(get(admin.listPartitionReassignments().reassignments())).containsKey(moving.partition(0));
            cluster.broker(1).stop();
            new Fixture(name + "-cluster").save(cluster);
        }
    }

    @Test
    void aPromotedLink() throws IOException {
        try (var cluster = Content.plan(1).start()) {
            new PromotedLink(cluster).write();
            cluster.broker(1).stop();
            new Fixture(name + "-linked").save(cluster);
        }
    }

    @Test
    void aStreamsGroup() throws IOException {
        try (var cluster = Content.plan(1).start()) {
            new StoredStreamsGroup(cluster).write();
            cluster.broker(1).stop();
            new Fixture(name + "-streams").save(cluster);
        }
    }

    @Test
    void aQueue() throws IOException {
        try (var cluster = Content.plan(1).start()) {
            new StoredQueue(cluster).write();
            cluster.broker(1).stop();
            new Fixture(name + "-queue").save(cluster);
        }
    }

    @Test
    void aTieredTopic() throws IOException {
        try (var tiered = TieredTopic.plan()) {
            tiered.cluster().start();
            tiered.write();
            tiered.cluster().broker(1).stop();
            var fixture = new Fixture(name + "-tiered");
            fixture.save(tiered.cluster());
            fixture.saveBucket(tiered.bucket());
        }
    }

    private static void produceOnce(Broker broker, String value) {
        var request = HttpRequest.newBuilder(URI.create(broker.httpUrl() + "/produce"))
                .header("Idempotency-Key", value)
                .POST(BodyPublishers.ofString("{\"topic\": \"journaled\", \"value\": \"" + value + "\"}"));
        assertThat(get(HttpClient.newHttpClient().sendAsync(request.build(), BodyHandlers.ofString()))
                        .body())
                .contains("offset");
    }

    private static Cluster filled(int brokers) {
        Cluster cluster = Content.plan(brokers).start();
        new Content(cluster).write();
        new Rules(cluster.clients().admin()).write();
        return cluster;
    }
}
