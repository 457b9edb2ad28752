package io.millrace.server.node.history;

import static java.util.stream.Collectors.toMap;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/**
 * The traffic of topics, or of partitions.
 *
 * @param complete whether those without a row had none. If not, theirs is unknown
 */
record TrafficTable(Map<TopicIdPartition, Traffic> rows, boolean complete) {
    static final TrafficTable UNKNOWN = new TrafficTable(Map.of(), /* complete= */ false);

    /** The key of a whole topic. */
    static TopicIdPartition keyOf(Uuid topicId) {
        return new TopicIdPartition(topicId, -1);
    }

    static TrafficTable sum(List<TrafficTable> tables) {
        Map<TopicIdPartition, Traffic> rows = new HashMap<>();
        tables.forEach(table -> table.rows.forEach((key, traffic) -> rows.merge(key, traffic, Traffic::plus)));
        return new TrafficTable(rows, tables.stream().allMatch(TrafficTable::complete));
    }

    Optional<Traffic> of(TopicIdPartition key) {
        return Optional.ofNullable(rows.getOrDefault(key, complete ? Traffic.NONE : null));
    }

    TrafficTable busiest(int limit) {
        if (rows.size() <= limit) return this;
        return new TrafficTable(
                rows.entrySet().stream()
                        .sorted(Comparator.comparingDouble(
                                row -> -row.getValue().bytes()))
                        .limit(limit)
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)),
                /* complete= */ false);
    }

    void write(FieldWriter out) {
        out.array(
                        rows.entrySet(),
                        (same, row) -> row.getValue()
                                .write(out.uuid(row.getKey().topicId())
                                        .int32(row.getKey().partition())))
                .int8(complete ? 1 : 0);
    }

    static TrafficTable read(FieldReader in) {
        return new TrafficTable(
                in.array(row -> Map.entry(new TopicIdPartition(row.uuid(), row.int32()), Traffic.read(row))).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)),
                in.int8() == 1);
    }
}
