package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.setup.SimulatedContainer.running;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;

/** Runs what the files for Docker say, without Docker. */
@CompatTest
@Slow
@MillraceOnly("These are Millrace's files")
class DeploymentTest {
    @Test
    void theImagesCommandServesAndItsHealthCheckSaysSo() throws IOException {
        try (var container = new SimulatedContainer()) {
            assertThat(container.isHealthy()).isFalse();

            container.run();

            eventually().until(container::isHealthy);
            assertServes(container, 1);
            assertThat(container
                            .run("consume", "greetings", "--url", "http://127.0.0.1:8080")
                            .awaitSuccess())
                    .isEqualTo("hello\n");
        }
    }

    @Test
    void theImageTakesAFileAndOverridesAsArguments() throws IOException {
        try (var container = new SimulatedContainer().set("KAFKA_NODE_ID", "2")) {
            ChildProcess broker = running(
                    container.run("start", "/opt/millrace/conf/container.properties", "--override", "node.id=3"));

            assertThat(broker.stdout()).contains("node 3,");
            assertServes(container, 1);
        }
    }

    @Test
    @LongRun
    void theComposeFilesBrokersFormACluster() throws IOException {
        JsonNode compose = SimulatedContainer.YAML.readTree(
                Checkout.root().resolve("conf/compose.yaml").toFile());
        try (var etcd = EtcdCluster.start(1);
                var first = new SimulatedContainer();
                var second = new SimulatedContainer();
                var third = new SimulatedContainer()) {
            List<SimulatedContainer> containers = List.of(first, second, third);
            for (SimulatedContainer container : containers) {
                String name = "broker-" + (containers.indexOf(container) + 1);
                JsonNode service = compose.at("/services/" + name);
                String published = service.at("/ports/0").asText().split(":", -1)[1];
                String advertised = service.at("/environment/KAFKA_ADVERTISED_LISTENERS")
                        .asText()
                        .replace("localhost:" + published, "localhost:9092")
                        .replace(name, "127.0.0.1");
                container
                        .set(compose.get("x-settings"))
                        .set(
                                "KAFKA_NODE_ID",
                                service.at("/environment/KAFKA_NODE_ID").asText())
                        .set("KAFKA_ADVERTISED_LISTENERS", advertised)
                        .set("KAFKA_ETCD_ENDPOINTS", etcd.endpointsSetting())
                        .run();
            }

            for (SimulatedContainer container : containers) eventually().until(container::isHealthy);
            assertServes(first, 3);
        }
    }

    private static void assertServes(SimulatedContainer container, int replicas) {
        Map<String, Object> settings = Map.of("bootstrap.servers", container.address(9092));
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            assertThat(get(producer.send(new ProducerRecord<>("greetings", "hello")))
                            .offset())
                    .isZero();
            assertThat(producer.partitionsFor("greetings").get(0).replicas()).hasSize(replicas);
        }
    }
}
