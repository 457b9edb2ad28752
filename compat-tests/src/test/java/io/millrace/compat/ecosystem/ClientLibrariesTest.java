package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Every library tells the same two stories in a process of its own, and prints the values that it reads back.
 *
 * <ul>
 *   <li>{@code records BOOTSTRAP GROUP TOPIC CODEC...} writes 20 records with each codec, reads them in the group and
 *       commits.
 *   <li>{@code transactions BOOTSTRAP GROUP TOPIC OUTPUT} copies four records, each with its offset in a transaction of
 *       its own, aborts every second one, and reads the output with {@code read_committed}.
 * </ul>
 */
@CompatTest
@Slow
class ClientLibrariesTest {
    private final Broker broker;
    private final Clients clients;
    private final Topic topic;
    private final String group = uniqueName("library");

    ClientLibrariesTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(1, Map.of());
    }

    @ParameterizedTest
    @EnumSource
    void writesEveryCodecReadsInAGroupAndCommits(Library library) {
        var expected = library.codecs().stream()
                .flatMap(codec -> IntStream.range(0, 20).mapToObj(n -> codec + " " + n + " " + "x".repeat(500)))
                .toList();

        assertThat(tell(library, "records", library.codecs())).isEqualTo(expected);

        assertThat(clients.readValues(topic)).isEqualTo(expected);
        assertThat(Committed.offsets(clients, group)).isEqualTo(clients.endOffsets(topic));
        // Some libraries silently stop compressing when they dislike the broker's API versions.
        try (var partition = new RawPartition(broker, topic)) {
            assertThat(Batches.in(partition.fetch(0)).stream()
                            .map(batch -> batch.compressionType().name)
                            .distinct())
                    .containsExactlyElementsOf(library.codecs());
        }
    }

    @ParameterizedTest
    @EnumSource
    void commitsAndAbortsTransactions(Library library) {
        clients.fill(topic, 4);
        Topic output = clients.createTopic(1, Map.of());

        assertThat(tell(library, "transactions", List.of(output.name()))).containsExactly("0", "2");

        assertThat(clients.readValues(output)).containsExactly("0", "1", "2", "3");
        assertThat(Committed.values(clients, output)).containsExactly("0", "2");
        eventually()
                .untilAsserted(
                        () -> assertThat(Committed.offsets(clients, group)).isEqualTo(Map.of(topic.partition(0), 3L)));
    }

    /** kcat commits at the end of its input. If it dies first, its successor aborts. KcatTest has the other story. */
    @Test
    void kcatCommitsAndAbortsTransactions(@TempDir Path directory) throws IOException {
        Path pipe = directory.resolve("pipe");
        ChildProcess.start("mkfifo", new ProcessBuilder("mkfifo", pipe.toString()))
                .awaitSuccess();
        try (var input = new RandomAccessFile(pipe.toFile(), "rw")) {
            // Enough to fill the buffer that kcat reads into.
            input.write("aborted\n".repeat(1_000).getBytes(UTF_8));
            ChildProcess interrupted = kcatTransaction(pipe);
            eventually().until(() -> clients.endOffsets(topic).get(topic.partition(0)) > 0);
            interrupted.kill();
        }
        kcatTransaction(Files.writeString(directory.resolve("lines"), "committed\n"))
                .awaitSuccess();

        assertThat(clients.readValues(topic)).startsWith("aborted").endsWith("committed");
        assertThat(Committed.values(clients, topic)).containsExactly("committed");
        assertThat(Tool.KCAT
                        .run("-C", "-b", broker.address(), "-t", topic.name(), "-e")
                        .lines())
                .containsExactly("committed");
    }

    private ChildProcess kcatTransaction(Path input) {
        var command = new ProcessBuilder(
                "kcat",
                "-P",
                "-b",
                broker.address(),
                "-t",
                topic.name(),
                "-m",
                "60",
                "-X",
                "transactional.id=" + group);
        return ChildProcess.start("kcat", command.redirectInput(input.toFile()));
    }

    private List<String> tell(Library library, String story, List<String> more) {
        var args = new ArrayList<>(List.of(story, broker.address(), group, topic.name()));
        args.addAll(more);
        return library.run(args);
    }
}
