package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Kafka Connect in distributed mode, with exactly-once sources, carrying lines from a file to a topic to a file. */
@CompatTest
@Slow
class ConnectTest {
    private final HttpClient http = HttpClient.newHttpClient();
    private final String url = "http://" + Broker.HOST + ":" + Ports.reserve();
    private final String group = uniqueName("connect");

    @TempDir
    private Path directory;

    @Test
    @LongRun
    void aNewWorkerFindsItsConnectorsAndTheirOffsetsOnTheBroker(Broker broker, Clients clients)
            throws IOException, InterruptedException {
        var lines = IntStream.range(0, 200).mapToObj(n -> "line " + n).toList();
        Path input = Files.write(directory.resolve("input"), lines.subList(0, 100));
        Path output = Files.createFile(directory.resolve("output"));
        Topic topic = clients.createTopic(1, Map.of());

        try (var worker = startWorker(broker)) {
            awaitHealthy();
            create("source", """
                    {"connector.class": "LineSource", "file": "%s", "topic": "%s"}
                    """.formatted(input, topic.name()));
            create("sink", """
                    {"connector.class": "LineSink", "file": "%s", "topics": "%s"}
                    """.formatted(output, topic.name()));
            eventually().until(() -> Files.readAllLines(output).size() >= 100);
            worker.terminate();
        }

        Files.write(input, lines.subList(100, 200), APPEND);
        try (var worker = startWorker(broker)) {
            eventually().until(() -> Files.readAllLines(output).contains("line 199"));
            awaitHealthy();
            assertThat(send(request("/connectors/source/offsets")).body()).contains("\"lines\":200");
            worker.terminate();
        }

        assertThat(Files.readAllLines(output)).isEqualTo(lines);
        assertThat(Committed.values(clients, topic)).isEqualTo(lines);
    }

    private ChildProcess startWorker(Broker broker) throws IOException {
        Path settings =
                Files.writeString(directory.resolve("worker.properties"), """
                bootstrap.servers=%1$s
                listeners=%2$s
                group.id=%3$s
                config.storage.topic=%3$s-configs
                offset.storage.topic=%3$s-offsets
                status.storage.topic=%3$s-status
                config.storage.replication.factor=-1
                offset.storage.replication.factor=-1
                status.storage.replication.factor=-1
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.storage.StringConverter
                exactly.once.source.support=enabled
                consumer.isolation.level=read_committed
                plugin.discovery=service_load
                """.formatted(broker.address(), url, group));
        return Jvm.withKafka().start("connect", "org.apache.kafka.connect.cli.ConnectDistributed", settings);
    }

    /** A worker starts its tasks and its REST resources side by side, so either may be first. */
    private void awaitHealthy() {
        eventually()
                .ignoreExceptionsInstanceOf(IOException.class)
                .until(() -> send(request("/health")).statusCode() == 200);
    }

    /** Connect answers 409 while it rebalances. */
    private void create(String connector, String settings) {
        var put = request("/connectors/" + connector + "/config")
                .header("Content-Type", "application/json")
                .PUT(BodyPublishers.ofString(settings));
        var response = eventually().until(() -> send(put), reply -> reply.statusCode() != 409);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(201);
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(url + path)).timeout(Patience.LIMIT);
    }

    private HttpResponse<String> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        return http.send(request.build(), BodyHandlers.ofString());
    }
}
