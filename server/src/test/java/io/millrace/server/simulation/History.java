package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.Incarnation;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.metadata.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What the world has been told of one partition. An acknowledgement, a consumer's read and a replica's high watermark
 * each vouch that some record is committed at some offset, and no two may ever disagree.
 */
final class History {
    final PartitionKey key;
    final boolean syncsEveryMessage;
    final LossBudget budget;

    private final String name;
    private final Map<Long, Long> recordAt = new HashMap<>();
    private final Map<Long, Long> offsetOf = new HashMap<>();
    private final Map<Integer, Incarnation> leaders = new HashMap<>();
    private Optional<PartitionState> stored = Optional.empty();
    private long committedEnd;
    private long deletableBelow;
    private int latestOffsetEpoch;
    private long latestOffset;

    History(Topic topic, PartitionKey key) {
        this.key = key;
        this.name = topic.name() + "-" + key.partition();
        this.syncsEveryMessage = TopicRules.syncsEveryMessage(topic);
        this.budget = new LossBudget(topic);
    }

    /** The store's record, until the topic is deleted. */
    Optional<PartitionState> stored() {
        return stored;
    }

    void onStored(Optional<PartitionState> state) {
        stored = state;
    }

    boolean isPromised() {
        return !budget.isOverspent();
    }

    long committedEnd() {
        return committedEnd;
    }

    /** The highest offset that any DeleteRecords has named. */
    long deletableBelow() {
        return deletableBelow;
    }

    void onDeleteRecords(long offset) {
        deletableBelow = Math.max(deletableBelow, offset);
    }

    void vouch(Object witness, long offset, long recordId) {
        if (!isPromised()) return;
        committedEnd = Math.max(committedEnd, offset + 1);
        Long known = recordAt.putIfAbsent(offset, recordId);
        if (known != null && known != recordId) {
            throw new Violation(
                    "%s: offset %d was committed as record %d, but %s has %d", this, offset, known, witness, recordId);
        }
        // A replica that never saw a deleted batch cannot know its retry for one.
        Long earlier = offsetOf.put(recordId, offset);
        if (earlier != null && earlier != offset && Math.min(earlier, offset) >= deletableBelow) {
            throw new Violation("%s: record %d is at both offset %d and %d", this, recordId, earlier, offset);
        }
    }

    void onLeading(int epoch, Incarnation leader) {
        Incarnation first = leaders.putIfAbsent(epoch, leader);
        if (first != null && !first.id().equals(leader.id())) {
            throw new Violation(
                    "%s: epoch %d has two leaders, on brokers %d and %d", this, epoch, first.nodeId(), leader.nodeId());
        }
    }

    /** A replaced leader may go on showing its own last offset, to clients that have not heard of its successor. */
    void onLatestOffset(int epoch, long offset) {
        if (epoch < latestOffsetEpoch || !isPromised()) return;
        if (offset < latestOffset) {
            throw new Violation("%s: the latest offset goes back from %d to %d", this, latestOffset, offset);
        }
        latestOffsetEpoch = epoch;
        latestOffset = offset;
    }

    @Override
    public String toString() {
        return name;
    }
}
