package io.millrace.server.share;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.ResettableTimer;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.replica.FetchWatchers;
import io.millrace.server.replica.Leader;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One partition as one share group reads it, at its leader, for one state epoch. It connects {@link Deliveries} to the
 * log, the coordinator, the clock and the fetches that wait.
 *
 * <p>It runs ahead of what is stored, and no client sees that: a lock or an acknowledgement is reported only after
 * {@link #store}. If a write fails it closes, and the next request opens the stored state again.
 */
final class SharePartition implements FetchWatchers.Watcher {
    /** Ending locks walks every unsettled range, so it happens no more often than this. */
    private static final long MIN_TIMER_MS = 10;

    private final ShareEnvironment environment;
    private final String groupId;
    private final Leader leader;
    private final Deliveries deliveries;
    private final BatchReader reader;
    private final StateWriter writer;
    private final DeadLetterWriter deadLetters;
    private final ResettableTimer timer;
    private final Runnable onClosed;
    private final Runnable onRoom = this::reviewSoon;
    private final Set<Runnable> waiters = new LinkedHashSet<>();
    private final AtomicBoolean isReviewDue = new AtomicBoolean();
    private volatile boolean hasWaiters;
    private OptionalLong timerDueNs = OptionalLong.empty();
    private MetadataImage configuredBy = MetadataImage.EMPTY;
    private long countedUnsettled;
    private boolean isCoordinatorFull;
    private boolean wasUsed;
    private boolean isClosed;

    SharePartition(
            ShareEnvironment environment, String groupId, Leader leader, Deliveries deliveries, Runnable onClosed) {
        this.environment = environment;
        this.groupId = groupId;
        this.leader = leader;
        this.deliveries = deliveries;
        this.onClosed = onClosed;
        TopicIdPartition key = leader.replica().key();
        reader = new BatchReader(environment, leader, deliveries.config(), this::onRead);
        writer = new StateWriter(
                environment.loop(),
                () -> environment
                        .states()
                        .call(groupId, new ShareStateCall.Write(key, deliveries.takeUnstored()))
                        .thenApply(this::onWritten),
                this::close);
        var source = new TopicPartition(leader.replica().log().id().topic(), key.partition());
        deadLetters = new DeadLetterWriter(environment, groupId, source, deliveries, reader, writer, this::reviewSoon);
        timer = new ResettableTimer(environment.loop(), this::onTime);
    }

    void start(ShareStateCall.Result opening) {
        isCoordinatorFull = opening.isFull();
        leader.replica().watchers().add(this);
        reviewSoon();
    }

    boolean isOpen() {
        return !isClosed && leader.isServing();
    }

    /** Whether {@link #acquire} would find a record. If one has to be read first, that begins. */
    boolean hasRecords() {
        use();
        boolean hasRoom = deliveries.records().lockCount() < deliveries.config().maxLocks()
                && environment.memory().hasRoomForReplies(onRoom);
        boolean found = hasRoom && nextBatch() != null;
        afterChange();
        return found;
    }

    /** The bytes from the first record that may be delivered to the end of the log, counted until they are {@code enough}. */
    long readyBytes(long enough) {
        return hasRecords() ? reader.bytesFrom(deliveries.records().firstReady().orElseThrow(), enough) : 0;
    }

    Grant acquire(String holder, FetchLimits limits) {
        Grant grant = deliveries.acquire(
                holder, limits, this::nextBatch, environment.loop().nowNs());
        leader.replica().countTraffic(grant.sizeBytes());
        // The next read overlaps the write that this grant waits for.
        if (deliveries.records().firstReady().isEmpty())
            reader.find(deliveries.nextOffset(), BatchReader.NEW_RECORDS_BYTES);
        afterChange();
        return grant;
    }

    /** Completes with NONE only once the acknowledgement is stored. */
    CompletableFuture<Errors> acknowledge(BiFunction<Deliveries, Long, Errors> acknowledgement) {
        use();
        Errors refusal = acknowledgement.apply(deliveries, environment.loop().nowNs());
        if (refusal != Errors.NONE) return CompletableFuture.completedFuture(refusal);
        reviewSoon();
        return writer.store();
    }

    void releaseAll(String holder, boolean backsOff) {
        deliveries.releaseAll(holder, backsOff, environment.loop().nowNs());
        reviewSoon();
    }

    /** See {@link StateWriter#store}. */
    CompletableFuture<Errors> store() {
        return writer.store();
    }

    boolean isReading() {
        return reader.isReading();
    }

    Errors readError() {
        return reader.error();
    }

    /** Runs {@code waiter} whenever there are records, and when the partition closes. The longest waiting comes first. */
    void addWaiter(Runnable waiter) {
        waiters.add(waiter);
        hasWaiters = true;
    }

    void removeWaiter(Runnable waiter) {
        waiters.remove(waiter);
        hasWaiters = !waiters.isEmpty();
    }

    /** Closes the partition if nobody has used it since the last call, and nothing would be lost. */
    @SuppressWarnings("FutureReturnValueIgnored") // a write that fails closes the partition
    void closeIfIdle() {
        if (!wasUsed && waiters.isEmpty()) {
            // The write finds out whether the group has been deleted or reset.
            if (deliveries.isInProgress() || deliveries.hasUnstored()) writer.store();
            else close();
        }
        wasUsed = false;
    }

    void close() {
        if (isClosed) return;
        isClosed = true;
        onClosed.run();
        leader.replica().watchers().remove(this);
        timer.cancel();
        reader.close();
        environment.memory().addUnsettled(-countedUnsettled);
        writer.close();
        List.copyOf(waiters).forEach(Runnable::run);
    }

    /** On any thread. */
    @Override
    public void onChange(FetchWatchers.Change change) {
        if (change == FetchWatchers.Change.VISIBLE && (hasWaiters || !leader.isServing())) reviewSoon();
    }

    private void use() {
        wasUsed = true;
        catchUp();
    }

    /** Follows the group's settings and the start of the log. */
    private void catchUp() {
        MetadataImage image = environment.client().image();
        if (image != configuredBy) {
            configuredBy = image;
            QueueConfig config = QueueConfig.of(environment.config(), image, groupId);
            if (!config.equals(deliveries.config())) {
                deliveries.reconfigure(config);
                reader.reconfigure(config);
            }
        }
        deliveries.expireBelow(leader.replica().logStartOffset());
    }

    private @Nullable ShareBatch nextBatch() {
        return deliveries.nextBatch(reader::find, leader.replica().logStartOffset(), this::memoryRoom);
    }

    /** Brings the broker's count of unsettled records up to date, and says how many more this partition may have. */
    private long memoryRoom() {
        environment.memory().addUnsettled(deliveries.records().size() - countedUnsettled);
        countedUnsettled = deliveries.records().size();
        return environment.memory().roomBeside(countedUnsettled, isCoordinatorFull);
    }

    private Errors onWritten(ShareStateCall.Result result) {
        if (isCoordinatorFull != result.isFull()) reviewSoon();
        isCoordinatorFull = result.isFull();
        return result.error();
    }

    private void onRead(List<ShareBatch> batches) {
        batches.forEach(deliveries::settleMissing);
        review();
    }

    private void onTime() {
        timerDueNs = OptionalLong.empty();
        catchUp();
        deliveries.onTime(environment.loop().nowNs());
        review();
    }

    /** On any thread. */
    private void reviewSoon() {
        if (!isReviewDue.compareAndSet(false, true)) return;
        environment.loop().execute(() -> {
            isReviewDue.set(false);
            review();
        });
    }

    private void review() {
        if (!isOpen()) {
            close();
            return;
        }
        catchUp();
        deadLetters.run();
        for (Runnable waiter : List.copyOf(waiters)) {
            if (!hasRecords()) break;
            waiter.run();
        }
        reader.forgetBelow(deliveries.startOffset());
        afterChange();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a write that fails closes the partition
    private void afterChange() {
        if (isClosed) return;
        deliveries.setShortOfMemory(memoryRoom() <= 0);
        if (deliveries.hasUnstored()) writer.store();
        OptionalLong dueNs = deliveries.nextDueNs();
        if (dueNs.isEmpty() || dueNs.equals(timerDueNs)) return;
        timerDueNs = dueNs;
        timer.resetMs(Math.max(
                MIN_TIMER_MS,
                1 + NANOSECONDS.toMillis(dueNs.getAsLong() - environment.loop().nowNs())));
    }
}
