package io.millrace.server.client.producer;

import static io.millrace.server.client.producer.LeaderSender.MAX_BATCH_BYTES;
import static io.millrace.server.client.producer.LeaderSender.MAX_BATCH_RECORDS;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Futures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The records on their way to one partition. One batch is in flight, and the next takes all that came meanwhile, from
 * however many requests. Owned by {@code loop}. Other threads enter through {@link #add}.
 *
 * <p>A batch that may be stored is sent again unchanged, so that the leader knows it by its sequence, for as long as any
 * of its requests has time left. Those that run out of time first get 504. A batch that is certainly not stored goes back
 * into the queue, where a request that runs out of time gets 503. A batch refused for its records is halved until the
 * refusal is down to one record, so that one caller's mistake fails no other.
 */
final class PartitionAccumulator {
    private static final long FIRST_BACKOFF_MS = 5;
    private static final long MAX_BACKOFF_MS = 100;

    /** How long past its deadline a request waits for the answer to a batch in flight, which may spare it a 504. */
    private static final Duration GRACE = Duration.ofMillis(500);

    /** The log has lost track of this producer, as after a failover under acks=1. */
    private static final Set<Errors> FORGOTTEN =
            EnumSet.of(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER, Errors.UNKNOWN_PRODUCER_ID, Errors.INVALID_PRODUCER_EPOCH);

    /** An idempotent producer. */
    interface Sender {
        /** One attempt, which completes with the first record's offset. Only a success moves the sequence on. */
        CompletableFuture<Long> send(List<NewRecord> records, short acks);

        /** This also fences a copy of the last batch that is still under way, so that it cannot land behind later ones. */
        void startNewEpoch();
    }

    record Pending(NewRecord record, CompletableFuture<RecordMetadata> outcome) {}

    /** What the records of one request share. A later request has no earlier deadline. */
    private record Options(long requestId, short acks, long deadlineNs) {}

    private record Waiting(NewRecord record, Options options, CompletableFuture<RecordMetadata> outcome) {}

    private final Loop loop;
    private final int partition;
    private final Sender sender;
    private final Deque<Waiting> queue = new ArrayDeque<>(1);

    /** In flight, or to be sent again unchanged. */
    private List<Waiting> batch = List.of();

    private boolean mayBeStored;

    /** Since the last batch that was stored. */
    private @Nullable Throwable lastFailure;

    private long backoffMs = FIRST_BACKOFF_MS;
    private int maxRecords = MAX_BATCH_RECORDS;
    private boolean busy;
    private boolean watchingDeadlines;
    private long nextRequestId;

    PartitionAccumulator(Loop loop, int partition, Sender sender) {
        this.loop = loop;
        this.partition = partition;
        this.sender = sender;
    }

    /** Takes the records that one request has for this partition. */
    void add(List<Pending> records, short acks) {
        loop.execute(() -> enqueue(records, acks));
    }

    private void enqueue(List<Pending> records, short acks) {
        var options = new Options(nextRequestId++, acks, loop.nowNs() + ClusterClient.RETRY_TIMEOUT.toNanos());
        for (Pending pending : records) queue.add(new Waiting(pending.record(), options, pending.outcome()));
        if (!busy) {
            busy = true;
            // Not at once: whatever else the loop has read in this round joins the batch.
            loop.execute(this::sendNext);
            if (!watchingDeadlines) watchDeadlines();
        }
    }

    private void sendNext() {
        if (batch.isEmpty()) batch = take();
        busy = !batch.isEmpty();
        if (!busy) return;
        List<NewRecord> records = batch.stream().map(Waiting::record).toList();
        loop.await(sender.send(records, batch.get(0).options().acks()), (baseOffset, failure) -> {
            if (failure == null) onStored(baseOffset);
            else onFailed(Futures.unwrap(failure));
        });
    }

    private List<Waiting> take() {
        if (queue.isEmpty()) return List.of();
        short acks = queue.element().options().acks();
        List<Waiting> taken = new ArrayList<>();
        int sizeBytes = 0;
        while (!queue.isEmpty()
                && taken.size() < maxRecords
                && queue.element().options().acks() == acks) {
            sizeBytes += queue.element().record().sizeBytes();
            if (sizeBytes > MAX_BATCH_BYTES && !taken.isEmpty()) break;
            taken.add(queue.remove());
        }
        return taken;
    }

    private void onStored(long baseOffset) {
        maxRecords = Math.min(2 * maxRecords, MAX_BATCH_RECORDS);
        lastFailure = null;
        backoffMs = FIRST_BACKOFF_MS;
        for (int i = 0; i < batch.size(); i++)
            batch.get(i).outcome().complete(new RecordMetadata(partition, baseOffset + i));
        endBatch();
        sendNext();
    }

    private void onFailed(Throwable failure) {
        mayBeStored |= LeaderSender.isOutcomeUnknown(failure);
        if (ClusterError.isRetriable(failure)) {
            retry(failure);
        } else if (mayBeStored) {
            sender.startNewEpoch();
            fail(outcomeUnknown(failure));
        } else if (FORGOTTEN.contains(ClusterError.errorOf(failure))) {
            sender.startNewEpoch();
            retry(new ClusterError(Errors.LEADER_NOT_AVAILABLE, "The partition's leader has changed."));
        } else if (batch.size() > 1 && LeaderSender.isRecordError(failure)) {
            maxRecords = batch.size() / 2;
            requeue();
            sendNext();
        } else {
            fail(failure);
        }
    }

    private void retry(Throwable failure) {
        lastFailure = failure;
        if (!mayBeStored) requeue();
        failDueBy(loop.nowNs());
        if (mayBeStored && batch.get(batch.size() - 1).outcome().isDone()) {
            sender.startNewEpoch();
            endBatch();
        }
        loop.schedule(Duration.ofMillis(backoffMs), this::sendNext);
        backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS);
    }

    private void fail(Throwable failure) {
        batch.forEach(waiting -> waiting.outcome().completeExceptionally(failure));
        long requestId = batch.get(batch.size() - 1).options().requestId();
        while (!queue.isEmpty() && queue.element().options().requestId() == requestId) {
            queue.remove().outcome().completeExceptionally(LeaderSender.notSent());
        }
        endBatch();
        sendNext();
    }

    private void requeue() {
        for (int i = batch.size() - 1; i >= 0; i--) {
            if (!batch.get(i).outcome().isDone()) queue.push(batch.get(i));
        }
        endBatch();
    }

    private void endBatch() {
        batch = List.of();
        mayBeStored = false;
    }

    /** An attempt can itself take as long as a request may, so deadlines are not left to be checked between attempts. */
    private void watchDeadlines() {
        watchingDeadlines = busy;
        if (!busy) return;
        loop.schedule(GRACE, () -> {
            failDueBy(loop.nowNs() - GRACE.toNanos());
            watchDeadlines();
        });
    }

    private void failDueBy(long timeNs) {
        Throwable cause = lastFailure != null
                ? lastFailure
                : new ClusterError(Errors.REQUEST_TIMED_OUT, "The partition's leader has not answered in time.");
        for (Waiting sent : batch) {
            if (isDue(sent, timeNs)) sent.outcome().completeExceptionally(outcomeUnknown(cause));
        }
        while (!queue.isEmpty() && isDue(queue.element(), timeNs))
            queue.remove().outcome().completeExceptionally(cause);
    }

    private static boolean isDue(Waiting waiting, long timeNs) {
        return timeNs - waiting.options().deadlineNs() >= 0;
    }

    private static ClientException outcomeUnknown(Throwable cause) {
        return new ClientException(
                Kind.OUTCOME_UNKNOWN,
                "outcome_unknown",
                null,
                "It may or may not be stored. Only a request with an Idempotency-Key is safe to send again. "
                        + cause.getMessage());
    }
}
