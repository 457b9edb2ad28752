package io.millrace.compat.storage;

import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("Kafka has kafka-dump-log")
class LogCommandTest {
    @Test
    void aStoppedBrokersFilesAreVerifiedAndDumpedAndLeftAsTheyAre() throws IOException {
        try (var cluster = Cluster.ofSize(1).start()) {
            Broker broker = cluster.broker(1);
            Topic topic = cluster.clients().createTopic(1, Map.of("preallocate", "true", "segment.bytes", "1048576"));
            try (var producer = cluster.clients().producer(Map.of("compression.type", "zstd"))) {
                for (String value : List.of("first", "\u001b[2J\n\"é\"", "last")) {
                    var sent = new ProducerRecord<String, String>(topic.name(), value);
                    sent.headers().add("raw", new byte[] {-1});
                    get(producer.send(sent));
                }
            }
            broker.kill();
            assertThat(run(0, "verify", broker.dataDir())).contains("Sound batches: 3 ", "Damaged places: 0.");

            Path segment = Segments.of(broker, topic.partition(0)).get(0);
            Segments.flip(broker, topic.partition(0), 65);
            List<String> before = listing(broker.dataDir());

            assertThat(run(3, "verify", segment.getParent()))
                    .contains("DAMAGED " + topic.partition(0) + ": Offsets 0 to 0 are damaged");
            assertThat(run(3, "dump", segment))
                    .contains("key=null value=\"\\u001b[2J\\n\\\"é\\\"\" header=\"raw\":base64:/w==", "value=\"last\"")
                    .doesNotContain("\u001b", "value=\"first\"");
            assertThat(run(1, "verify", segment.resolveSibling("absent"))).contains("does not exist");
            assertThat(listing(broker.dataDir())).isEqualTo(before);
        }
    }

    private static String run(int status, String command, Path path) {
        var builder = new ProcessBuilder(Checkout.millrace().toString(), "log", command, path.toString());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        ChildProcess process = ChildProcess.start("millrace", builder);
        assertThat(process.awaitExit()).as(process::output).isEqualTo(status);
        return process.output();
    }

    private static List<String> listing(Path directory) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            return files.map(file -> file + " " + file.toFile().length() + " "
                            + file.toFile().lastModified())
                    .sorted()
                    .toList();
        }
    }
}
