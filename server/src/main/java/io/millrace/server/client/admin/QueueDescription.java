package io.millrace.server.client.admin;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.common.QueueFigures;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A share group, with its jobs counted.
 *
 * @param members Kafka clients. Workers over HTTP are no members.
 */
public record QueueDescription(String id, int coordinator, int members, List<Row> partitions) {
    /** The age is that of the oldest unsettled job: 0 if there is none, and null if it is not known. */
    public record Row(
            TopicPartition partition,
            QueueFigures figures,
            @Nullable Double oldestSeconds) {}

    /** Null if any partition's figure is not known. */
    public @Nullable Long total(ToLongFunction<QueueFigures> figure) {
        long[] each = partitions.stream().map(Row::figures).mapToLong(figure).toArray();
        return LongStream.of(each).anyMatch(value -> value == QueueFigures.UNKNOWN)
                ? null
                : LongStream.of(each).sum();
    }

    /** Null if any partition's is not known. */
    public @Nullable Double oldestSeconds() {
        double oldest = 0;
        for (Row row : partitions) {
            if (row.oldestSeconds() == null) return null;
            oldest = Math.max(oldest, row.oldestSeconds());
        }
        return oldest;
    }

    public long partitionsAtLimit() {
        return partitions.stream().filter(row -> row.figures().isAtLimit()).count();
    }
}
