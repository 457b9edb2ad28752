package io.millrace.coordinator.group.record;

/** A partition as an offset's key names it. The key outlives the topic, so the value says which life it meant. */
public record OffsetKey(String topic, int partition) implements Comparable<OffsetKey> {
    @Override
    public int compareTo(OffsetKey other) {
        int byTopic = topic.compareTo(other.topic);
        return byTopic != 0 ? byTopic : Integer.compare(partition, other.partition);
    }
}
