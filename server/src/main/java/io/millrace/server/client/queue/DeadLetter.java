package io.millrace.server.client.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.config.view.QueueConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The headers that a dead letter has beside those of its job. All but the last are Kafka's. */
public final class DeadLetter {
    static final String TOPIC = "topic";
    static final String PARTITION = "partition";
    static final String GROUP = "group";
    /** Only on a letter that has its job's key, value and headers. */
    static final String COPIED = "record.copied";

    private static final String PREFIX = "__dlq.errors.";

    private DeadLetter() {}

    /** Those of the letter for a job of the partition {@code source}. */
    public static List<LogRecord.Header> headersOf(
            LogRecord job, TopicPartition source, String groupId, int deliveries, QueueConfig config) {
        List<LogRecord.Header> headers = new ArrayList<>(config.copiesDeadRecords() ? ownHeaders(job) : List.of());
        headers.add(header(TOPIC, source.topic()));
        headers.add(header(PARTITION, source.index()));
        headers.add(header("offset", job.offset()));
        headers.add(header(GROUP, groupId));
        headers.add(header("delivery.count", deliveries));
        headers.add(header(
                "message",
                deliveries < config.deliveryLimit()
                        ? "A worker rejected the job."
                        : "The job failed its last delivery."));
        if (config.copiesDeadRecords()) headers.add(header(COPIED, true));
        return headers;
    }

    /** Without those that a dead letter was given. */
    static List<LogRecord.Header> ownHeaders(LogRecord record) {
        return record.headers().stream()
                .filter(header -> !header.key().startsWith(PREFIX))
                .toList();
    }

    static Optional<String> find(LogRecord letter, String name) {
        return letter.headers().stream()
                .filter(header -> header.key().equals(PREFIX + name))
                .flatMap(header -> Stream.ofNullable(header.value()))
                .map(value -> UTF_8.decode(value.duplicate()).toString())
                .findFirst();
    }

    private static LogRecord.Header header(String name, Object value) {
        return new LogRecord.Header(PREFIX + name, UTF_8.encode(value.toString()));
    }
}
