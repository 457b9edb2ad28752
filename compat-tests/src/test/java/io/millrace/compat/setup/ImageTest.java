package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.loopback.Ports;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.images.builder.ImageFromDockerfile;

@CompatTest
@Slow
@MillraceOnly("This is Millrace's image")
class ImageTest {
    @Test
    void theImageTurnsHealthyAndServesAClientOnItsHost() throws Exception {
        assumeTrue(DockerClientFactory.instance().isDockerAvailable(), "No Docker engine answers");
        Path distribution = Checkout.millrace().getParent().getParent();
        var image = new ImageFromDockerfile().withFileFromPath("Dockerfile", distribution.resolve("conf/Dockerfile"));
        for (String folder : List.of("bin", "conf", "lib"))
            image.withFileFromPath(folder, distribution.resolve(folder));
        String address = "127.0.0.1:" + Ports.reserve();
        try (var container = new GenericContainer<>(image)) {
            container.setPortBindings(List.of(address + ":9092"));
            container.setCommand(
                    "start",
                    "/opt/millrace/conf/container.properties",
                    "--override=advertised.listeners=PLAINTEXT://" + address);
            container.setWaitStrategy(Wait.forHealthcheck().withStartupTimeout(Patience.LIMIT));
            container.start();

            try (var producer = new KafkaProducer<>(
                    Map.of("bootstrap.servers", address), new StringSerializer(), new StringSerializer())) {
                get(producer.send(new ProducerRecord<>("greetings", "hello")));
            }

            assertThat(container
                            .execInContainer("millrace", "consume", "greetings")
                            .getStdout())
                    .isEqualTo("hello\n");
            assertThat(container.execInContainer("id", "-u").getStdout()).isEqualTo("10001\n");
        }
    }
}
