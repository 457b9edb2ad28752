package io.millrace.server.node.history;

import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A change to a broker, or the same change to some partitions of one topic.
 *
 * @param topic null for a change to a broker
 * @param partitions the first few of {@code partitionCount}
 */
public record ClusterEvent(
        long timeMs,
        Kind kind,
        String change,
        String reason,
        @Nullable String topic,
        List<Integer> partitions,
        int partitionCount) {

    public enum Kind {
        BROKER,
        CONTROLLER,
        ELECTION,
        ISR,
        MOVE
    }

    void write(FieldWriter out) {
        out.int64(timeMs)
                .string(kind.name())
                .string(change)
                .string(reason)
                .string(topic)
                .array(partitions, FieldWriter::int32)
                .int32(partitionCount);
    }

    static ClusterEvent read(FieldReader in) {
        return new ClusterEvent(
                in.int64(),
                Kind.valueOf(in.string()),
                in.string(),
                in.string(),
                in.nullableString(),
                in.array(FieldReader::int32),
                in.int32());
    }
}
