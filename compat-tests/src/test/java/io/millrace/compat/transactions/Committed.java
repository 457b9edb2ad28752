package io.millrace.compat.transactions;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.toMap;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;

/** A topic as {@code read_committed} shows it. */
record Committed(Clients clients, Topic topic) {
    Map<TopicPartition, Long> stableOffsets() {
        var latest =
                topic.partitions().stream().collect(toMap(partition -> partition, partition -> OffsetSpec.latest()));
        var found = get(clients.admin()
                .listOffsets(latest, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
                .all());
        return found.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }

    /** Waits until no transaction is open, and reads everything. */
    List<String> values() {
        eventually()
                .alias("every transaction in " + topic.name() + " ends")
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> stableOffsets().equals(clients.endOffsets(topic)));
        return valuesSoFar();
    }

    List<String> valuesSoFar() {
        Map<TopicPartition, Long> ends = stableOffsets();
        List<String> values = new ArrayList<>();
        try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(topic.partitions());
            eventually().until(() -> {
                consumer.poll(Duration.ofMillis(20)).forEach(record -> values.add(record.value()));
                return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
        }
        return values;
    }
}
