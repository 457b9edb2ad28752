package io.millrace.compat.clients;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A new user's first day with one broker, through Kafka's console tools and kcat alone. */
@CompatTest
@Slow
class FirstDayTest {
    private static final String SERVER = "--bootstrap-server";
    private static final String TOPIC = "text";
    private static final String GROUP = "readers";
    private static final int PARTITIONS = 32;
    private static final int PERF_RECORDS = 30_000;

    @AutoClose
    private final Cluster cluster = Cluster.ofSize(1).start();

    private final Broker broker = cluster.broker(1);

    @TempDir
    private Path directory;

    @Test
    void writeShareCrashRewindAndReadAgain() throws IOException {
        Tool.TOPICS.run(SERVER, broker.address(), "--create", "--topic", TOPIC, "--partitions", PARTITIONS);
        List<String> lines = keyedLines();

        twoConsumersShare(lines);
        aCrashUnderLoadLosesAndDoublesNothing();

        produce(lines.subList(0, 10));
        var all = Stream.concat(lines.stream(), lines.stream().limit(10)).toList();
        assertThat(lag()).isEqualTo(10);
        Tool.CONSUMER_GROUPS.run(
                SERVER,
                broker.address(),
                "--group",
                GROUP,
                "--topic",
                TOPIC,
                "--reset-offsets",
                "--to-earliest",
                "--execute");
        assertThat(lag()).isEqualTo(all.size());

        try (var again = consumer("--max-messages", all.size())) {
            assertThat(byKey(again.awaitSuccess().lines())).isEqualTo(byKey(all.stream()));
        }
        String kcat = Tool.KCAT.run("-C", "-b", broker.address(), "-t", TOPIC, "-e", "-f", "%k\\t%s\\n");
        assertThat(byKey(kcat.lines())).isEqualTo(byKey(all.stream()));
    }

    private void twoConsumersShare(List<String> lines) throws IOException {
        try (var first = consumer();
                var second = consumer()) {
            eventually()
                    .ignoreExceptionsInstanceOf(GroupIdNotFoundException.class)
                    .until(() -> shares().equals(List.of(16, 16)));
            produce(lines);
            eventually()
                    .until(() -> first.stdout().lines().count()
                                    + second.stdout().lines().count()
                            >= lines.size());
            first.terminate();
            second.terminate();

            assertThat(List.of(first.stdout(), second.stdout())).noneMatch(String::isEmpty);
            assertThat(byKey((first.stdout() + second.stdout()).lines())).isEqualTo(byKey(lines.stream()));
        }
    }

    private void aCrashUnderLoadLosesAndDoublesNothing() {
        Topic topic = cluster.clients().createTopic(1, Map.of());
        try (var load = Tool.PRODUCER_PERF_TEST.start(
                SERVER,
                broker.address(),
                "--topic",
                topic.name(),
                "--num-records",
                PERF_RECORDS,
                "--throughput",
                10_000,
                "--payload-monotonic")) {
            eventually().until(() -> cluster.clients().endOffsets(topic).get(topic.partition(0)) > 1_000);
            broker.kill();
            assertThat(load.isAlive()).as("still sending when the broker died").isTrue();
            broker.start();

            assertThat(load.awaitSuccess()).contains(PERF_RECORDS + " records sent");
        }
        assertThat(cluster.clients().readValues(topic))
                .isEqualTo(IntStream.range(0, PERF_RECORDS)
                        .mapToObj(Integer::toString)
                        .toList());
    }

    /** The lines of the project's build file, each under one of 100 keys. */
    private static List<String> keyedLines() throws IOException {
        List<String> text = Files.readAllLines(Checkout.root().resolve("pom.xml"));
        return IntStream.range(0, text.size())
                .mapToObj(n -> "key" + n % 100 + "\t" + text.get(n))
                .toList();
    }

    private void produce(List<String> lines) throws IOException {
        Path input = Files.write(directory.resolve("input"), lines);
        Tool.CONSOLE_PRODUCER.runReading(
                input, SERVER, broker.address(), "--topic", TOPIC, "--reader-property", "parse.key=true");
    }

    private ChildProcess consumer(Object... more) {
        var args = Stream.<Object>of(
                SERVER,
                broker.address(),
                "--topic",
                TOPIC,
                "--group",
                GROUP,
                "--from-beginning",
                "--formatter-property",
                "print.key=true");
        return Tool.CONSOLE_CONSUMER.start(Stream.concat(args, Stream.of(more)).toArray());
    }

    private List<Integer> shares() {
        var group = get(cluster.clients()
                        .admin()
                        .describeConsumerGroups(List.of(GROUP))
                        .all())
                .get(GROUP);
        return group.members().stream()
                .map(member -> member.assignment().topicPartitions().size())
                .toList();
    }

    /** The sum of the LAG column. */
    private long lag() {
        var rows = Tool.CONSUMER_GROUPS
                .run(SERVER, broker.address(), "--describe", "--group", GROUP)
                .lines()
                .filter(row -> row.startsWith(GROUP))
                .toList();
        assertThat(rows).hasSize(PARTITIONS);
        return rows.stream()
                .mapToLong(row -> Long.parseLong(row.split(" +", -1)[5]))
                .sum();
    }

    private static Map<String, List<String>> byKey(Stream<String> lines) {
        return lines.collect(groupingBy(line -> line.substring(0, line.indexOf('\t'))));
    }
}
