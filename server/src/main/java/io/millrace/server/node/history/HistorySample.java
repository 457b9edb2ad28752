package io.millrace.server.node.history;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/** The cluster in the period that ended at {@code timeMs}. A figure that is empty is not known. */
public final class HistorySample {
    /** How brokers and partitions were doing at the end of the period. */
    public record Health(int liveBrokers, int underReplicated, int offline) {
        static Health of(MetadataImage image) {
            int underReplicated = 0;
            int offline = 0;
            for (Topic topic : image.topics()) {
                for (int index = 0; index < topic.partitionCount(); index++) {
                    if (image.isUnderReplicated(topic, index)) underReplicated++;
                    if (image.brokers()
                            .registration(image.partition(topic, index).leader())
                            .isEmpty()) offline++;
                }
            }
            return new Health(image.brokers().live().size(), underReplicated, offline);
        }
    }

    private final long timeMs;
    private final Optional<Health> health;
    private final Activity activity;

    HistorySample(long timeMs, Optional<Health> health, Activity activity) {
        this.timeMs = timeMs;
        this.health = health;
        this.activity = activity;
    }

    static HistorySample unknown(long timeMs) {
        return new HistorySample(timeMs, Optional.empty(), Activity.sum(List.of(Optional.empty())));
    }

    public long timeMs() {
        return timeMs;
    }

    public Optional<Health> health() {
        return health;
    }

    /** Of all but the internal topics. */
    public Optional<Traffic> traffic() {
        return activity.total();
    }

    public Optional<Traffic> traffic(Uuid topicId) {
        return activity.topics().of(TrafficTable.keyOf(topicId));
    }

    /** Known only in the latest sample. */
    public Optional<Traffic> traffic(TopicIdPartition partition) {
        return activity.partitions().of(partition);
    }

    /** Of all groups together. */
    public Optional<Long> lag() {
        return activity.lag();
    }

    public Optional<Long> lag(String groupId) {
        return Optional.ofNullable(activity.groupLags().get(groupId));
    }

    HistorySample abridged() {
        return new HistorySample(timeMs, health, activity.abridged());
    }

    ByteBuffer encode() {
        var out = new FieldWriter(FieldEncoding.FLEXIBLE)
                .int64(timeMs)
                .array(
                        health.stream().toList(),
                        (same, known) -> same.int32(known.liveBrokers)
                                .int32(known.underReplicated)
                                .int32(known.offline));
        return activity.write(out).finish();
    }

    static HistorySample decode(ByteBuffer content) {
        var in = new FieldReader(FieldEncoding.FLEXIBLE, content);
        return new HistorySample(
                in.int64(),
                in.array(known -> new Health(known.int32(), known.int32(), known.int32())).stream()
                        .findFirst(),
                Activity.read(in));
    }
}
