package io.millrace.server.share;

import static io.millrace.coordinator.group.share.RecordState.ACKNOWLEDGED;
import static io.millrace.coordinator.group.share.RecordState.ACQUIRED;
import static io.millrace.coordinator.group.share.RecordState.ARCHIVED;
import static io.millrace.coordinator.group.share.RecordState.ARCHIVING;
import static io.millrace.coordinator.group.share.RecordState.AVAILABLE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.coordinator.group.share.ArchivedRecords;
import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.config.view.QueueConfig;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What happens to each record of one share partition. It does no I/O and keeps no timer.
 *
 * <pre>
 *              acquire            accept
 *   AVAILABLE ---------> ACQUIRED ------> ACKNOWLEDGED
 *       ^                 |    |
 *       +-----------------+    +--------> ARCHIVING ------> ARCHIVED
 *   release, or the lock ends   reject, or no    its dead letter
 *                               delivery is left is written
 * </pre>
 */
final class Deliveries {
    private static final Logger LOG = LoggerFactory.getLogger(Deliveries.class);
    private static final Status DONE = Status.of(ACKNOWLEDGED, 0);

    interface Batches {
        /** See {@link BatchReader#find}. */
        @Nullable
        ShareBatch find(long offset, int readBytes);
    }

    private final String name;
    private final UnsettledRecords records = new UnsettledRecords();
    private final ArchivedRecords archived = new ArchivedRecords();
    private final int leaderEpoch;
    private QueueConfig config;
    /** As of the last change that was taken. */
    private ShareState stored;

    private long nextOffset;
    private long archivedCount;
    private long expiredCount;
    private boolean isShortOfMemory;
    private OptionalLong nextDueNs = OptionalLong.empty();

    /**
     * Goes on from a stored state. Locks are not kept, and the deliveries that they were for are not counted.
     *
     * @param nextOffset replaces the stored one, if the group has not started or the log has been cut back
     */
    Deliveries(String name, ShareState stored, long nextOffset, int leaderEpoch, QueueConfig config, long nowNs) {
        this.name = name;
        this.stored = stored;
        this.nextOffset = nextOffset;
        this.leaderEpoch = Math.max(leaderEpoch, stored.leaderEpoch());
        this.config = config;
        archivedCount = stored.archivedCount();
        expiredCount = stored.expiredCount();
        isShortOfMemory = stored.isShortOfMemory();
        records.orderByKey(config.ordersByKey());
        for (Range<Delivery> range : stored.deliveries()) {
            Delivery delivery = range.value();
            if (delivery.state() == ARCHIVED) archived.add(range);
            if (!delivery.state().isSettled())
                records.add(range.first(), range.last(), Status.of(delivery.state(), delivery.count()));
        }
        records.takeUnstored();
        records.within(nextOffset, Long.MAX_VALUE).forEach(gone -> records.move(gone, DONE));
        for (Range<Status> range : records.all()) {
            Status status = range.value();
            if (status.state() == ACQUIRED) records.move(range, Status.of(AVAILABLE, status.count() - 1));
            else if (status.state() == AVAILABLE) backOff(range, nowNs);
        }
    }

    UnsettledRecords records() {
        return records;
    }

    QueueConfig config() {
        return config;
    }

    void reconfigure(QueueConfig next) {
        config = next;
        records.orderByKey(next.ordersByKey());
    }

    /** It is stored, so that operators see why no new record is read. */
    void setShortOfMemory(boolean isShort) {
        isShortOfMemory = isShort;
    }

    long stateEpoch() {
        return stored.stateEpoch();
    }

    long nextOffset() {
        return nextOffset;
    }

    /** Everything below it is settled. */
    long startOffset() {
        return records.first().orElse(nextOffset);
    }

    /** No lock or back-off ends before this. */
    OptionalLong nextDueNs() {
        return nextDueNs;
    }

    /**
     * The batch of the first ready record, if that is at hand. It takes in new records until one is ready.
     *
     * @param memoryRoom how many more unsettled records the broker's memory allows
     */
    @Nullable
    ShareBatch nextBatch(Batches batches, long logStartOffset, LongSupplier memoryRoom) {
        while (records.firstReady().isPresent() || takeIn(batches, logStartOffset, memoryRoom)) {
            OptionalLong ready = records.firstReady();
            if (ready.isEmpty()) continue;
            ShareBatch batch = batches.find(ready.getAsLong(), BatchReader.OLD_RECORDS_BYTES);
            if (batch == null || batch.firstMissingFrom(ready.getAsLong()) > ready.getAsLong()) return batch;
            settleMissing(batch);
        }
        return null;
    }

    /** Learns one batch's keys if any are unknown, and else admits its records. Returns whether it could. */
    private boolean takeIn(Batches batches, long logStartOffset, LongSupplier memoryRoom) {
        // A locked record may have left the log, and its key with it.
        OptionalLong unknown = records.firstWithUnknownKey(logStartOffset);
        long room = Math.min(config.maxUnsettled() - records.size(), memoryRoom.getAsLong());
        if (unknown.isEmpty() && room <= 0) return false;
        ShareBatch batch = batches.find(unknown.orElse(nextOffset), BatchReader.NEW_RECORDS_BYTES);
        if (batch == null) return false;
        if (unknown.isPresent()) records.learnKeys(batch);
        else admit(batch, room);
        return true;
    }

    private void admit(ShareBatch batch, long room) {
        long left = room;
        for (Range<Boolean> run : batch.recordsWithin(nextOffset, batch.lastOffset)) {
            nextOffset = run.first() + Math.min(left, run.size());
            records.add(run.first(), nextOffset - 1, Status.of(AVAILABLE, 0));
            left -= run.size();
            if (left <= 0) return;
        }
        nextOffset = batch.lastOffset + 1;
    }

    /**
     * Settles what a batch that was read again no longer holds, as after compaction. A worker that holds such a record may
     * still finish it, so whoever uses the batch later must check again.
     */
    void settleMissing(ShareBatch batch) {
        long from = batch.firstOffset;
        if (from >= nextOffset) return;
        for (Range<Boolean> run : batch.recordsWithin(from, batch.lastOffset)) {
            if (from < run.first()) settleMissing(from, run.first() - 1);
            from = run.last() + 1;
        }
        if (from <= batch.lastOffset) settleMissing(from, batch.lastOffset);
    }

    private void settleMissing(long first, long last) {
        archivingWithin(first, last).forEach(this::archiveAndLog);
        settleUnlocked(first, last);
    }

    /** Gives up what retention or DeleteRecords has removed. A worker that holds such a record may still finish it. */
    void expireBelow(long logStartOffset) {
        if (startOffset() >= logStartOffset) return;
        long expired = settleUnlocked(0, logStartOffset - 1) + Math.max(0, logStartOffset - nextOffset);
        nextOffset = Math.max(nextOffset, logStartOffset);
        expiredCount += expired;
        if (expired > 0)
            LOG.warn(
                    "{} misses {} offsets below {}, which left the log before they were settled",
                    name,
                    expired,
                    logStartOffset);
    }

    /**
     * Locks ready records, for as long as {@code batches} has the batch of the next one.
     *
     * <p>A record that keeps failing may be crashing its worker. So it goes out with ever fewer others, and at last
     * alone, and its neighbours do not reach the delivery limit with it.
     */
    Grant acquire(String holder, FetchLimits limits, Supplier<@Nullable ShareBatch> batches, long nowNs) {
        var grant = new Grant(stateEpoch());
        long room = config.maxLocks() - records.lockCount();
        if (limits.isExact()) room = Math.min(room, limits.maxRecords());
        int halvings = -1;
        for (ShareBatch batch; grant.recordCount() < room && (batch = batches.get()) != null; ) {
            boolean isFirst = grant.recordCount() == 0;
            boolean fits = grant.sizeBytes() + batch.bytes.remaining() <= limits.maxBytes()
                    || (isFirst && limits.takesOneBatch());
            if (!grant.endsWith(batch) && (!fits || grant.recordCount() >= limits.maxRecords())) break;
            Range<Status> run = records.readyRun(batch);
            int count = run.value().count();
            if (isFirst) {
                halvings = halvingsAfter(count);
                if (halvings > 0)
                    room = Math.min(
                            room,
                            count + 1 >= config.deliveryLimit() ? 1 : Math.max(1, batch.recordCount() >> halvings));
            } else if (halvingsAfter(count) != halvings) {
                break;
            }
            long last = Math.min(run.last(), run.first() + room - grant.recordCount() - 1);
            lock(new Range<>(run.first(), last, run.value()), count + 1, holder, nowNs);
            grant.add(batch, run.first(), last, count + 1);
        }
        return grant;
    }

    /** Applies all or none. The acknowledgements are in order and do not overlap. */
    Errors acknowledge(String holder, List<Acknowledgement> acknowledgements, long nowNs) {
        long startOffset = startOffset();
        for (Acknowledgement each : acknowledgements) {
            if (each.type() == AcknowledgeType.RENEW && !config.allowsRenewal()) return Errors.INVALID_RECORD_STATE;
            if (each.last() < startOffset) continue;
            if (each.last() >= nextOffset) return Errors.INVALID_REQUEST;
            long first = Math.max(each.first(), startOffset);
            long held = 0;
            for (Range<Status> range : records.within(first, each.last()))
                if (range.value().isHeldBy(holder)) held += range.size();
            if (held <= each.last() - first) return Errors.INVALID_RECORD_STATE;
        }
        for (Acknowledgement each : acknowledgements) {
            records.within(each.first(), each.last()).forEach(range -> apply(each.type(), range, nowNs));
        }
        return Errors.NONE;
    }

    /** Accepting a record that is done, or rejecting one that is given up, succeeds, so that a worker can repeat it. */
    Errors acknowledge(Receipt receipt, AcknowledgeType type, long nowNs) {
        if (type == AcknowledgeType.RENEW && !config.allowsRenewal()) return Errors.INVALID_REQUEST;
        List<Range<Status>> found = records.within(receipt.offset(), receipt.offset());
        if (found.isEmpty() || found.get(0).value().state() == ARCHIVING) {
            Optional<Boolean> isGivenUp = found.isEmpty() ? archived.includes(receipt.offset()) : Optional.of(true);
            boolean isRepeat = isGivenUp
                    .filter(givenUp -> type == (givenUp ? AcknowledgeType.REJECT : AcknowledgeType.ACCEPT))
                    .isPresent();
            return isRepeat && receipt.offset() < nextOffset ? Errors.NONE : Errors.INVALID_RECORD_STATE;
        }
        Status status = found.get(0).value();
        if (receipt.stateEpoch() != stateEpoch()
                || !status.isHeldBy(Status.RECEIPT)
                || status.count() != receipt.deliveryCount()) {
            return Errors.INVALID_RECORD_STATE;
        }
        apply(type, found.get(0), nowNs);
        return Errors.NONE;
    }

    /** A member that closes its session returns what it fetched ahead, so those records need no back-off. */
    void releaseAll(String holder, boolean backsOff, long nowNs) {
        if (records.lockCount() == 0) return;
        for (Range<Status> range : records.all()) if (range.value().isHeldBy(holder)) release(range, backsOff, nowNs);
    }

    /** Ends the locks and back-offs that are due. */
    void onTime(long nowNs) {
        nextDueNs = OptionalLong.empty();
        for (Range<Status> range : records.all()) {
            Status status = range.value();
            if (status.dueNs().isEmpty()) continue;
            if (status.dueNs().getAsLong() - nowNs > 0) noteDue(status.dueNs().getAsLong());
            else if (status.state() == ACQUIRED) release(range, /* backsOff= */ true, nowNs);
            else records.move(range, Status.of(AVAILABLE, status.count()));
        }
    }

    /** Settles records whose dead letters are written. */
    void onDeadLettersWritten(long first, long last) {
        archivingWithin(first, last).forEach(this::archive);
    }

    /** Gives up the records that wait for a dead-letter topic which the group no longer has. */
    void abandonDeadLetters() {
        archivingWithin(0, Long.MAX_VALUE).forEach(this::archiveAndLog);
    }

    /** Whether opening the stored state again would lose a lock, or start a back-off anew. */
    boolean isInProgress() {
        return records.all().stream()
                .map(Range::value)
                .anyMatch(status -> status.state() != AVAILABLE || config.backoffMsAfter(status.count()) > 0);
    }

    boolean hasUnstored() {
        return records.hasUnstored()
                || nextOffset != stored.nextOffset()
                || leaderEpoch != stored.leaderEpoch()
                || isShortOfMemory != stored.isShortOfMemory();
    }

    /** What has changed since the last call. It has a new sequence number only if anything has. */
    ShareState takeUnstored() {
        long sequence = stored.sequence() + (hasUnstored() ? 1 : 0);
        stored = new ShareState(
                stateEpoch(),
                sequence,
                leaderEpoch,
                nextOffset,
                archivedCount,
                expiredCount,
                isShortOfMemory,
                records.takeUnstored());
        return stored;
    }

    /** How often a grant's size is halved for records that have failed this many deliveries. */
    private int halvingsAfter(int deliveries) {
        return Math.max(0, deliveries - Math.max(2, (config.deliveryLimit() + 1) / 2) + 1);
    }

    private void apply(AcknowledgeType type, Range<Status> range, long nowNs) {
        Status status = range.value();
        switch (type) {
            case GAP, ACCEPT -> records.move(range, DONE);
            case RELEASE -> release(range, /* backsOff= */ true, nowNs);
            case REJECT -> giveUp(range);
            case RENEW -> lock(range, status.count(), Objects.requireNonNull(status.holder()), nowNs);
            case RETURN -> records.move(range, Status.of(AVAILABLE, status.count() - 1));
        }
    }

    private void lock(Range<Status> range, int count, String holder, long nowNs) {
        records.move(
                range, Status.acquired(count, holder, noteDue(nowNs + MILLISECONDS.toNanos(config.lockDurationMs()))));
    }

    private void release(Range<Status> range, boolean backsOff, long nowNs) {
        if (range.value().count() >= config.deliveryLimit()) giveUp(range);
        else if (backsOff) backOff(range, nowNs);
        else records.move(range, Status.of(AVAILABLE, range.value().count()));
    }

    private void backOff(Range<Status> range, long nowNs) {
        int count = range.value().count();
        long waitNs = MILLISECONDS.toNanos(config.backoffMsAfter(count));
        records.move(
                range, waitNs == 0 ? Status.of(AVAILABLE, count) : Status.backingOff(count, noteDue(nowNs + waitNs)));
    }

    private void giveUp(Range<Status> range) {
        if (config.deadLetterTopic().isEmpty()) archiveAndLog(range);
        else records.move(range, Status.of(ARCHIVING, range.value().count()));
    }

    private void archiveAndLog(Range<Status> range) {
        LOG.warn(
                "{} gives up offsets {} to {} after {} deliveries, and writes no dead letter",
                name,
                range.first(),
                range.last(),
                range.value().count());
        archive(range);
    }

    private void archive(Range<Status> range) {
        archivedCount += range.size();
        archived.add(new Range<>(
                range.first(),
                range.last(),
                new Delivery(ARCHIVED, range.value().count())));
        records.move(range, Status.of(ARCHIVED, range.value().count()));
    }

    private List<Range<Status>> archivingWithin(long first, long last) {
        return records.within(first, last).stream()
                .filter(range -> range.value().state() == ARCHIVING)
                .toList();
    }

    private long settleUnlocked(long first, long last) {
        long settled = 0;
        for (Range<Status> range : records.within(first, last)) {
            if (range.value().state() == ACQUIRED) continue;
            settled += range.size();
            records.move(range, DONE);
        }
        return settled;
    }

    private long noteDue(long dueNs) {
        if (nextDueNs.isEmpty() || dueNs - nextDueNs.getAsLong() < 0) nextDueNs = OptionalLong.of(dueNs);
        return dueNs;
    }
}
