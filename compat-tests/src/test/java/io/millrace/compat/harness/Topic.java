package io.millrace.compat.harness;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;

/** A topic that exists, with {@code size} partitions. */
public record Topic(String name, Uuid id, int size) {
    public TopicPartition partition(int index) {
        return new TopicPartition(name, index);
    }

    public List<TopicPartition> partitions() {
        return IntStream.range(0, size).mapToObj(this::partition).toList();
    }
}
