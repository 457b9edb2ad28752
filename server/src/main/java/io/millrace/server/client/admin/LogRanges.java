package io.millrace.server.client.admin;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Futures;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** Asks leaders where their logs start and end, and remembers the answers for when one cannot be asked. */
public final class LogRanges {
    /** A frozen leader must not hold back the figures of all the others. */
    private static final Duration LEADER_TIMEOUT = Duration.ofSeconds(2);

    /**
     * Where one log starts and ends.
     *
     * @param endOffset the high watermark
     * @param stale whether this is an earlier answer, because the leader gave none this time
     */
    public record Range(long startOffset, long endOffset, boolean stale) {
        long size() {
            return endOffset - startOffset;
        }

        /** The offset within the log that is nearest to this one. */
        public long clamp(long offset) {
            return Math.min(Math.max(offset, startOffset), endOffset);
        }
    }

    private final ClusterClient client;

    /** By topic id, since a topic of the same name may follow. */
    private final Map<Uuid, Map<Integer, Range>> lastKnown = new HashMap<>();

    public LogRanges(ClusterClient client) {
        this.client = client;
    }

    /** Leaves out the partitions whose leaders have never answered this broker. */
    public CompletableFuture<Map<TopicPartition, Range>> of(Collection<Topic> topics) {
        List<TopicPartition> partitions = topics.stream()
                .flatMap(topic -> TopicPartition.allOf(topic).stream())
                .toList();
        Map<TopicPartition, Range> answers = new HashMap<>();
        var allAnswered =
                Futures.forEach(client.byLeader(partitions), (leader, led) -> ask(led).thenAccept(answers::putAll));
        return CompletableFuture.anyOf(allAnswered, client.pause(LEADER_TIMEOUT))
                .thenApply(done -> withLastKnown(topics, answers));
    }

    private CompletableFuture<Map<TopicPartition, Range>> ask(List<TopicPartition> led) {
        var logs = new LogQueries(client);
        return logs.starts(led).thenCombine(logs.ends(led), (starts, ends) -> {
            Map<TopicPartition, Range> ranges = new HashMap<>();
            ends.forEach((partition, end) -> {
                Long start = starts.get(partition);
                if (start != null) ranges.put(partition, new Range(Math.min(start, end), end, /* stale= */ false));
            });
            return ranges;
        });
    }

    private Map<TopicPartition, Range> withLastKnown(Collection<Topic> topics, Map<TopicPartition, Range> answers) {
        lastKnown.keySet().removeIf(id -> client.image().topic(id).isEmpty());
        Map<TopicPartition, Range> ranges = new HashMap<>(answers);
        for (Topic topic : topics) {
            Map<Integer, Range> known = lastKnown.computeIfAbsent(topic.id(), id -> new HashMap<>());
            for (TopicPartition partition : TopicPartition.allOf(topic)) {
                Range answer = answers.get(partition);
                if (answer == null) ranges.computeIfAbsent(partition, absent -> known.get(absent.index()));
                else
                    known.put(
                            partition.index(), new Range(answer.startOffset(), answer.endOffset(), /* stale= */ true));
            }
        }
        return ranges;
    }
}
