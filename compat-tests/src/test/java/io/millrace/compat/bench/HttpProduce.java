package io.millrace.compat.bench;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Topic;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Posts records of 100 bytes over keep-alive connections, one request in flight on each, and checks that all are stored. */
record HttpProduce(Cluster cluster, int recordsPerRequest) {
    private static final int CONNECTIONS = 16;
    private static final int PARTITIONS = 4;
    private static final String VALUE = "\"value\":\"" + "x".repeat(100) + "\"";

    static void measure(Stage stage) {
        new HttpProduce(stage.cluster(1), 1).measure(stage, Figure.HTTP_SINGLE);
        new HttpProduce(stage.cluster(1), 100).measure(stage, Figure.HTTP_BATCHED);
    }

    /** The HTTP code is cold however long the broker has served Kafka clients. */
    private void measure(Stage stage, Figure figure) {
        Plan plan = stage.plan();
        stage.warmUpWith(() -> recordsPerSecond(plan.runTime()));
        for (int i = 0; i < plan.runs(); i++) {
            stage.note(figure, recordsPerSecond(plan.runTime()));
        }
    }

    private double recordsPerSecond(Duration runTime) {
        Topic topic = cluster.clients().createTopic(PARTITIONS, Map.of());
        byte[] request = request(topic.name());
        List<Socket> sockets = new ArrayList<>();
        try {
            List<DataInputStream> replies = new ArrayList<>();
            for (int i = 0; i < CONNECTIONS; i++) {
                var socket = new Socket(
                        InetAddress.getLoopbackAddress(),
                        URI.create(cluster.broker(1).httpUrl()).getPort());
                sockets.add(socket);
                socket.setTcpNoDelay(true);
                socket.setSoTimeout((int) Patience.LIMIT.toMillis());
                replies.add(new DataInputStream(new BufferedInputStream(socket.getInputStream())));
            }
            long startNs = System.nanoTime();
            long records = 0;
            for (Socket socket : sockets) socket.getOutputStream().write(request);
            for (boolean last = false; !last; ) {
                last = System.nanoTime() - startNs > runTime.toNanos();
                for (int i = 0; i < CONNECTIONS; i++) {
                    takeReply(replies.get(i));
                    records += recordsPerRequest;
                    if (!last) sockets.get(i).getOutputStream().write(request);
                }
            }
            double seconds = (System.nanoTime() - startNs) / 1e9;
            long stored = cluster.clients().endOffsets(topic).values().stream()
                    .mapToLong(Long::longValue)
                    .sum();
            if (stored != records)
                throw new IllegalStateException(records + " were acknowledged and " + stored + " stored");
            for (Socket socket : sockets) socket.close();
            Patience.get(cluster.clients()
                    .admin()
                    .deleteTopics(List.of(topic.name()))
                    .all());
            return records / seconds;
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private byte[] request(String topic) {
        String records = recordsPerRequest == 1
                ? VALUE
                : "\"records\":[" + String.join(",", Collections.nCopies(recordsPerRequest, "{" + VALUE + "}")) + "]";
        String body = "{\"topic\":\"" + topic + "\",\"acks\":\"all\"," + records + "}";
        return ("POST /produce HTTP/1.1\r\nHost: localhost\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)
                .getBytes(US_ASCII);
    }

    private static void takeReply(DataInputStream in) throws IOException {
        String status = line(in);
        if (!status.startsWith("HTTP/1.1 200")) throw new IllegalStateException("The broker answered " + status);
        int bodyBytes = 0;
        for (String header = line(in); !header.isEmpty(); header = line(in)) {
            if (header.startsWith("content-length: "))
                bodyBytes = Integer.parseInt(header.substring(header.indexOf(' ') + 1));
        }
        in.skipNBytes(bodyBytes);
    }

    private static String line(DataInputStream in) throws IOException {
        var line = new StringBuilder();
        for (byte next; (next = in.readByte()) != '\n'; ) line.append((char) next);
        return line.toString().strip();
    }
}
