package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.replica.ReplicaTier;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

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
    private long tieredEnd;

    /** By end offset. With the most that was ever uncommitted, they say what retention may remove from the bucket. */
    private final TreeMap<Long, Batch> batches = new TreeMap<>();

    private long longestTail;

    private record Batch(int sizeBytes, long maxTimestamp) {}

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

    /** A replica may have removed its own copy of the records below this. */
    long removableBelow() {
        return Math.max(deletableBelow, tieredEnd);
    }

    void onBatch(RecordBatch batch) {
        batches.putIfAbsent(batch.endOffset(), new Batch(batch.sizeBytes(), batch.maxTimestamp()));
    }

    void onLogEnd(long endOffset) {
        longestTail = Math.max(longestTail, endOffset - committedEnd());
    }

    /** The store has a new pointer. */
    void onTiered(ReplicaTier tier, Topic topic, long nowMs) {
        tieredEnd = Math.max(tieredEnd, tier.endOffset());
        if (isPromised() && tier.endOffset() > committedEnd())
            throw new Violation("%s: the bucket has uncommitted records, up to %d", this, tier.endOffset());
        long startOffset = tier.startOffset();
        if (isPromised() && startOffset > deletableBelow && !hasExpired(startOffset, topic, nowMs))
            throw new Violation("%s: the records below %d are dropped from the bucket unasked", this, startOffset);
        allowDeletingBelow(startOffset);
    }

    private boolean hasExpired(long offset, Topic topic, long nowMs) {
        long retentionBytes = TopicRules.number(topic, TopicRules.RETENTION_BYTES);
        long retentionMs = TopicRules.number(topic, TopicRules.RETENTION_MS);
        long largestBatch =
                batches.values().stream().mapToLong(Batch::sizeBytes).max().orElse(0);
        long keptBytes = batches.tailMap(offset, false).values().stream()
                        .mapToLong(Batch::sizeBytes)
                        .sum()
                + longestTail * largestBatch;
        return (retentionBytes >= 0 && keptBytes >= retentionBytes)
                || (retentionMs >= 0
                        && batches.subMap(deletableBelow, false, offset, true).values().stream()
                                .allMatch(batch -> nowMs - batch.maxTimestamp() > retentionMs));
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
