package io.millrace.compat.limits;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.xerial.snappy.Snappy;

/** A broker with 256 MB of heap and default settings, under bad input of each kind, beside an honest client. */
@CompatTest
@Slow
@MillraceOnly("Kafka allocates what a frame announces, and runs out of heap")
@EnabledOnOs(value = OS.LINUX, disabledReason = "Resident memory is read from /proc")
class SmallHeapTest {
    private static final int MB = 1_000_000;
    private static final int MALFORMED_FRAMES = 2000;

    private RawPartition honest;

    @Test
    void anHonestClientIsServedThroughout() throws Exception {
        // With the optimising compiler, whose memory counts too.
        try (var cluster = Cluster.ofSize(1)
                .configure(broker -> broker.environment("JDK_JAVA_OPTIONS", "-Xmx256m"))
                .start()) {
            Broker broker = cluster.broker(1);
            Topic target = cluster.clients().createTopic(1, Map.of("max.message.bytes", "10000000"));
            honest = new RawPartition(broker, cluster.clients().createTopic(1, Map.of()));
            serveHonestClient();
            long baseBytes = memory(broker, "VmRSS");
            long startNs = System.nanoTime();
            Consumer<String> report = stage -> System.out.printf(
                    "Peak growth after %s: %d MB%n", stage, (memory(broker, "VmHWM") - baseBytes) / MB);

            try (var senders = new HalfSenders(broker.port(), 100, 90 * MB)) {
                serveHonestClient();
                report.accept("100 frames announced");
                assertThat(memory(broker, "VmHWM") - baseBytes).isLessThan(30L * MB);

                eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
                    for (int round = 0; round < 50; round++) senders.sendUpTo(80 * MB);
                    serveHonestClient();
                    return senders.mostSentBytes() >= 80 * MB && senders.closedCount() >= 2;
                });
                report.accept("sending up to 80 MB of each");
            }
            sendMalformedFrames(broker, target);
            report.accept("malformed frames");
            sendBombs(broker, target);
            report.accept("decompression bombs");

            // The frames leave 140 MB, and two bombs may be inflating at once, each to its limit of 64 MB.
            assertThat(memory(broker, "VmHWM") - baseBytes).isLessThan(280L * MB);
            long seconds = Duration.ofNanos(System.nanoTime() - startNs).toSeconds() + 1;
            assertThat(broker.process()
                            .output()
                            .lines()
                            .filter(line -> line.contains("WARN ConnectionCloser"))
                            .count())
                    .isBetween(100L, 100 + 5 * seconds);
            assertThat(broker.process().output()).doesNotContain("ERROR", "OutOfMemory");
            honest.close();
        }
    }

    private void serveHonestClient() {
        for (String value : List.of("small", "x".repeat(500_000))) {
            assertThat(Batches.values(honest.fetch(honest.append(Batches.of(value)))))
                    .containsExactly(value);
        }
    }

    private void sendMalformedFrames(Broker broker, Topic target) {
        var random = new Random(1);
        byte[] valid = RawClient.frame(Requests.produce(target, 0, Batches.of("value")), 9, 1);
        for (int sent = 0; sent < MALFORMED_FRAMES; sent++) {
            int cut = 4 + random.nextInt(valid.length - 4);
            ByteBuffer frame = ByteBuffer.wrap(valid.clone());
            switch (sent % 4) {
                case 0 -> frame.putInt(0, random.nextInt() | 1 << 30);
                case 1 -> frame.putShort(4, (short) (1000 + random.nextInt(1000)));
                case 2 -> frame.putShort(6, (short) (100 + random.nextInt(1000)));
                default -> frame = ByteBuffer.wrap(Arrays.copyOf(valid, cut)).putInt(0, cut - 4);
            }
            assertHangsUp(broker, frame.array());
            if (sent % 500 == 0) serveHonestClient();
        }
        // Produce v3, whose list of topics claims an item for nearly each of its bytes.
        assertHangsUp(
                broker,
                ByteBuffer.allocate(20 * MB)
                        .putInt(20 * MB - 4)
                        .putInt(3)
                        .putInt(1)
                        .putShort((short) -1)
                        .putShort((short) -1)
                        .putShort((short) 1)
                        .putInt(0)
                        .putInt(19 * MB)
                        .array());
    }

    private static void assertHangsUp(Broker broker, byte[] bytes) {
        try (var client = broker.connect()) {
            client.write(bytes);
            assertThat(client.isHungUpOn()).isTrue();
        }
    }

    private void sendBombs(Broker broker, Topic target) throws IOException {
        var records = new SimpleRecord[100];
        Arrays.fill(records, new SimpleRecord(new byte[MB]));
        List<MemoryRecords> bombs = new ArrayList<>();
        for (CompressionType codec :
                List.of(CompressionType.GZIP, CompressionType.SNAPPY, CompressionType.LZ4, CompressionType.ZSTD)) {
            bombs.add(MemoryRecords.withRecords(Compression.of(codec).build(), records));
        }
        // The same zstd frame asking for a window of 128 MiB, and Snappy in one block, which has to be inflated whole.
        MemoryRecords wideWindow =
                Batches.edited(bombs.get(3), bytes -> bytes.put(Batches.RECORDS_AT + 5, (byte) (17 << 3)));
        bombs.addAll(List.of(
                wideWindow,
                wideWindow,
                Batches.withPayload(bombs.get(1), CompressionType.SNAPPY, Snappy.compress(new byte[100 * MB]))));

        List<RawClient> clients = bombs.stream().map(bomb -> broker.connect()).toList();
        List<RawClient.Sent> sent = IntStream.range(0, bombs.size())
                .mapToObj(n -> clients.get(n).send(Requests.produce(target, 0, bombs.get(n)), 12))
                .toList();
        serveHonestClient();
        for (int n = 0; n < bombs.size(); n++) {
            try (RawClient client = clients.get(n)) {
                var answer = RawPartition.only(client.receive(sent.get(n), ProduceResponseData.class));
                assertThat(Errors.forCode(answer.errorCode())).isEqualTo(Errors.INVALID_RECORD);
                assertThat(answer.errorMessage()).contains("max.decompressed.batch.bytes");
            }
        }
        serveHonestClient();
    }

    private static long memory(Broker broker, String field) {
        try (var lines =
                Files.lines(Path.of("/proc", Long.toString(broker.process().pid()), "status"))) {
            return 1024
                    * Long.parseLong(lines.filter(line -> line.startsWith(field))
                            .findFirst()
                            .orElseThrow()
                            .replaceAll("\\D", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
