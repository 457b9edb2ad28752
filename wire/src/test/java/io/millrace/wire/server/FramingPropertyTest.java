package io.millrace.wire.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.wire.server.Handlers.Started;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class FramingPropertyTest {
    @Property(tries = 150, seed = "1")
    void everyRequestArrivesWholeHoweverItsBytesAreSplit(@ForAll long seed) {
        var random = new Random(seed);
        List<byte[]> sent = payloads(random, 18);
        List<byte[]> received = new ArrayList<>();
        var handlers = new Handlers();
        try (var client = new EmbeddedClient(handlers)) {
            // Handlers lag behind the reader, so frames are read after later bytes have joined or left their buffer.
            Runnable serveOne = () -> {
                Started started = handlers.started.poll();
                if (started != null) {
                    received.add(started.records());
                    started.finish();
                    client.channel.runPendingTasks();
                }
            };
            sendInPieces(client, Messages.concat(produces(sent)), random, serveOne);
            sent.forEach(each -> serveOne.run());
            assertThat(received).containsExactlyElementsOf(sent);
            assertThat(client.answered()).isEqualTo(upTo(sent.size()));
        }
    }

    @Property(tries = 1500, seed = "2")
    void damageCostsNoEarlierRequestAndNoMoreThanOneLogLine(@ForAll long seed) {
        var random = new Random(seed);
        byte[][] frames = produces(payloads(random, 6));
        int damaged = random.nextInt(frames.length);
        for (int bytes = 1 + random.nextInt(3); bytes > 0; bytes--) {
            frames[damaged][random.nextInt(frames[damaged].length)] = (byte) random.nextInt();
        }
        var handlers = new Handlers();
        handlers.onStart(Started::finish);
        try (var client = new EmbeddedClient(handlers);
                var log = new LogLines()) {
            sendInPieces(client, Messages.concat(frames), random, () -> {});
            assertThat(client.answered().subList(0, damaged)).isEqualTo(upTo(damaged));
            assertThat(log.lines())
                    .hasSize(client.isOpen() ? 0 : 1)
                    .allMatch(line -> line.matches("[ -~]+"))
                    .noneMatch(line -> line.contains("could not be served"));
        }
    }

    private static List<byte[]> payloads(Random random, int sizeBits) {
        return IntStream.range(0, 1 + random.nextInt(8))
                .mapToObj(i -> Messages.random(anyMagnitude(random, sizeBits)))
                .toList();
    }

    private static byte[][] produces(List<byte[]> payloads) {
        return IntStream.range(0, payloads.size())
                .mapToObj(i -> Messages.produce(i, payloads.get(i)))
                .toArray(byte[][]::new);
    }

    private static void sendInPieces(EmbeddedClient client, byte[] stream, Random random, Runnable sometimes) {
        for (int from = 0; from < stream.length && client.isOpen(); ) {
            int to = Math.min(stream.length, from + 1 + anyMagnitude(random, 18));
            client.send(Arrays.copyOfRange(stream, from, to));
            from = to;
            if (random.nextInt(8) == 0) {
                sometimes.run();
            }
        }
    }

    private static int anyMagnitude(Random random, int bits) {
        return random.nextInt(1 << random.nextInt(bits + 1));
    }

    private static List<Integer> upTo(int count) {
        return IntStream.range(0, count).boxed().toList();
    }
}
