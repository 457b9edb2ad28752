package io.millrace.compat.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Patience;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** One answer of {@code /metrics}, each line of which is well formed and names a series once. */
public record Scrape(String text, Map<String, Double> series) {
    private static final Pattern SAMPLE =
            Pattern.compile("(\\w+(?:\\{(?:\\w+=\"(?:[^\"\\\\]|\\\\[\\\\\"n])*+\",?)+})?) (\\S+)");

    public static Scrape of(Broker broker) {
        String reply = get(broker, "/metrics", Broker.HOST);
        assertThat(reply).startsWith("HTTP/1.1 200").contains("text/plain; version=0.0.4");
        String text = reply.substring(reply.indexOf("\r\n\r\n") + 4);
        Map<String, Double> series = new LinkedHashMap<>();
        text.lines().filter(line -> !line.startsWith("#")).forEach(line -> {
            var sample = SAMPLE.matcher(line);
            assertThat(sample.matches()).as(line).isTrue();
            assertThat(series.put(sample.group(1), Double.valueOf(sample.group(2))))
                    .as(line)
                    .isNull();
        });
        return new Scrape(text, series);
    }

    /** The whole reply, with its head. */
    static String get(Broker broker, String path, String hostHeader) {
        try (var socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(broker.httpUrl()).getPort())) {
            socket.setSoTimeout((int) Patience.LIMIT.toMillis());
            socket.getOutputStream()
                    .write(("GET " + path + " HTTP/1.0\r\nHost: " + hostHeader + "\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The value of a series, given without the product's prefix and with ' for ". NaN if it is absent. */
    public double value(String name) {
        return series.getOrDefault("millrace_" + name.replace('\'', '"'), Double.NaN);
    }

    boolean has(String metric) {
        return text.contains("# TYPE " + metric + " ") || text.contains("\n" + metric + "{");
    }
}
