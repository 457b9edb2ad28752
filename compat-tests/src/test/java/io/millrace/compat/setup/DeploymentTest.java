package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.loopback.Ports;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs what the files for Docker say, without Docker: each container's ports and volume become ones of this machine. */
@CompatTest
@Slow
@MillraceOnly("These are Millrace's files")
class DeploymentTest {
    private static final Path CONF = Checkout.root().resolve("conf");
    private static final YAMLMapper YAML = new YAMLMapper();

    private final List<ChildProcess> running = new ArrayList<>();

    @AfterEach
    void stop() {
        running.forEach(ChildProcess::kill);
    }

    @Test
    void theImagesCommandServesAndItsHealthCheckSaysSo() throws IOException {
        var container = new Container();
        assertThat(container.isHealthy()).isFalse();

        container.run(instruction("CMD [\"start\""));

        container.awaitHealthy();
        assertServes(container, 1);
    }

    @Test
    @EnabledIfSystemProperty(named = "millrace.long", matches = "true", disabledReason = "A long campaign")
    void theComposeFilesBrokersFormACluster() throws IOException {
        JsonNode services = YAML.readTree(CONF.resolve("compose.yaml").toFile()).get("services");
        try (var etcd = EtcdCluster.start(1)) {
            List<Container> containers = new ArrayList<>();
            for (String name : List.of("broker-1", "broker-2", "broker-3")) {
                var container = new Container();
                String published = services.get(name).at("/ports/0").asText().split(":", -1)[1];
                container.run(words(services.get(name).get("command")).stream()
                        .map(word -> word.replace("localhost:" + published, "localhost:9092")
                                .replace(name + ":", "127.0.0.1:")
                                .replace("http://etcd:2379", etcd.endpointsSetting()))
                        .toList());
                containers.add(container);
            }

            for (Container container : containers) container.awaitHealthy();
            assertServes(containers.get(0), 3);
        }
    }

    private static void assertServes(Container container, int replicas) {
        Map<String, Object> settings = Map.of("bootstrap.servers", container.translate("127.0.0.1:9092"));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            assertThat(get(producer.send(new ProducerRecord<>("greetings", "hello")))
                            .offset())
                    .isZero();
            assertThat(producer.partitionsFor("greetings").get(0).replicas()).hasSize(replicas);
        }
    }

    /** The words of the Dockerfile's line that starts so. */
    private static List<String> instruction(String start) throws IOException {
        String line = Files.readAllLines(CONF.resolve("Dockerfile")).stream()
                .filter(each -> each.strip().startsWith(start))
                .findFirst()
                .orElseThrow();
        return words(YAML.readTree(line.substring(line.indexOf('['))));
    }

    private static List<String> words(JsonNode array) {
        return array.valueStream().map(JsonNode::asText).toList();
    }

    private final class Container {
        private static final Pattern PORT = Pattern.compile("\\b(9092|9100|8080)\\b");

        private final Path root = Scratch.directory("container");
        private final Map<String, Integer> ports = new HashMap<>();

        void run(List<String> arguments) throws IOException {
            Files.writeString(
                    root.resolve("container.properties"),
                    translate(Files.readString(CONF.resolve("container.properties"))));
            List<String> command = new ArrayList<>(List.of(Checkout.millrace().toString()));
            arguments.stream().map(this::translate).forEach(command::add);
            running.add(ChildProcess.start("container", new ProcessBuilder(command)));
        }

        void awaitHealthy() {
            eventually().until(this::isHealthy);
        }

        boolean isHealthy() throws IOException {
            List<String> check =
                    instruction("CMD [\"bash\"").stream().map(this::translate).toList();
            return ChildProcess.start("health", new ProcessBuilder(check)).awaitExit() == 0;
        }

        String translate(String text) {
            return PORT.matcher(text)
                    .replaceAll(port -> "" + ports.computeIfAbsent(port.group(), any -> Ports.reserve()))
                    .replace("://:", "://127.0.0.1:")
                    .replace("0.0.0.0", "127.0.0.1")
                    .replace("/var/lib/millrace", root.resolve("data").toString())
                    .replace("/opt/millrace/conf", root.toString());
        }
    }
}
