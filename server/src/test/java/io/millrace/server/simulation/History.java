package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.batch.RecordBatch;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What the world has been told of one partition. An acknowledgement, a consumer's read and a replica's high watermark
 * each vouch that some record is committed at some offset, and no two may ever disagree.
 */
final class History {
    final TopicIdPartition key;
    final String topicName;
    final TopicRules.Flush flush;
    final boolean isCompacted;
    final LossBudget budget;
    final CommittedLog committed;

    private final String name;
    private final Tally tally;
    private final Map<Long, Long> offsetOf = new HashMap<>();
    private final Map<Integer, Incarnation> leaders = new HashMap<>();
    private Optional<PartitionState> stored = Optional.empty();
    private long deletableBelow;
    private int latestOffsetEpoch;
    private long latestOffset;

    History(Topic topic, TopicIdPartition key, TransactionBook transactions, Tally tally) {
        this.key = key;
        this.topicName = topic.name();
        this.name = topic.name() + "-" + key.partition();
        this.tally = tally;
        this.flush = TopicRules.flushOf(topic);
        this.isCompacted = TopicRules.compacts(topic);
        this.budget = new LossBudget(topic);
        this.committed = new CommittedLog(name, transactions);
    }

    /** The store's record, until the topic is deleted. */
    Optional<PartitionState> stored() {
        return stored;
    }

    void onStored(Optional<PartitionState> state) {
        stored = state;
    }

    boolean isPromised() {
        // A linked topic is held against its source instead.
        return !budget.isOverspent() && !topicName.equals(SimulatedSource.TOPIC);
    }

    boolean isInternal() {
        return InternalTopic.named(topicName).isPresent();
    }

    long committedEnd() {
        return committed.endOffset();
    }

    /** The highest offset that any DeleteRecords has named, or that retention has allowed. */
    long deletableBelow() {
        return deletableBelow;
    }

    void allowDeletingBelow(long offset) {
        deletableBelow = Math.max(deletableBelow, offset);
    }

    void vouch(Object witness, RecordBatch batch) {
        if (isPromised()) batch.forEachRecord(record -> vouch(witness, Sighting.of(batch, record)));
    }

    void vouch(Object witness, Sighting record) {
        long offset = record.offset();
        if (offset != committedEnd()) {
            Sighting known = committed.at(offset).record;
            if (known.equals(record)
                    || (isCompacted
                            && committed.at(offset).counts()
                            && known.withoutTransaction().equals(record))) return;
            throw new Violation(
                    "%s: offset %d was committed as %s, but %s has %s", this, offset, known, witness, record);
        }
        tally.add(Tally.Count.COMMITTED_RECORDS);
        committed.append(record);
        Long earlier = record.id() > 0 ? offsetOf.put(record.id(), offset) : null;
        // A replica that never saw a deleted batch cannot know its retry for one.
        // A dead letter may be written again after a failover.
        if (earlier != null && earlier >= deletableBelow && !topicName.equals(JobQueue.DEAD_LETTERS))
            throw new Violation("%s: %s is at both offset %d and %d", this, record, earlier, offset);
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
