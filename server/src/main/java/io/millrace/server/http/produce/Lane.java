package io.millrace.server.http.produce;

import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.reply.HttpError;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * The records on their way to one partition. One batch is in flight, and the next takes all that came meanwhile, from
 * however many requests.
 *
 * <p>A refused batch is halved until the refusal is down to one record, so that nobody pays for a stranger's mistake.
 */
final class Lane {
    private static final int MAX_BATCH_BYTES = 512 << 10;
    private static final int MAX_BATCH_RECORDS = 10_000;

    /** What the records of one request share. */
    record Terms(long requestId, short acks, long deadlineNs) {}

    private record Waiting(NewRecord record, Terms terms, CompletableFuture<Stored> outcome) {}

    private final ClusterClient client;
    private final int partition;
    private final BatchSender sender;
    private final Deque<Waiting> queue = new ArrayDeque<>(1);
    private int maxRecords = MAX_BATCH_RECORDS;
    private boolean busy;

    Lane(ClusterClient client, PartitionKey key, String topicName) {
        this.client = client;
        this.partition = key.partition();
        this.sender = new BatchSender(client, key, topicName);
    }

    CompletableFuture<Stored> add(NewRecord record, Terms terms) {
        var waiting = new Waiting(record, terms, new CompletableFuture<>());
        queue.add(waiting);
        if (!busy) {
            busy = true;
            // Not at once: whatever else the loop has read in this round joins the batch.
            client.loop().execute(this::sendNext);
        }
        return waiting.outcome();
    }

    private void sendNext() {
        busy = !queue.isEmpty();
        if (!busy) return;
        Terms terms = queue.element().terms();
        List<Waiting> batch = take(terms.acks());
        List<NewRecord> records = batch.stream().map(Waiting::record).toList();
        client.loop().await(sender.send(records, terms.acks(), terms.deadlineNs()), (baseOffset, failure) -> {
            if (failure == null) onStored(batch, baseOffset);
            else onFailed(batch, HttpError.unwrap(failure));
            sendNext();
        });
    }

    private List<Waiting> take(short acks) {
        List<Waiting> batch = new ArrayList<>();
        int sizeBytes = 0;
        while (!queue.isEmpty()
                && batch.size() < maxRecords
                && queue.element().terms().acks() == acks) {
            sizeBytes += queue.element().record().sizeBytes();
            if (sizeBytes > MAX_BATCH_BYTES && !batch.isEmpty()) break;
            batch.add(queue.remove());
        }
        return batch;
    }

    private void onStored(List<Waiting> batch, long baseOffset) {
        maxRecords = Math.min(2 * maxRecords, MAX_BATCH_RECORDS);
        for (int i = 0; i < batch.size(); i++) batch.get(i).outcome().complete(new Stored(partition, baseOffset + i));
    }

    private void onFailed(List<Waiting> batch, Throwable failure) {
        if (batch.size() > 1 && BatchSender.blamesRecords(failure)) {
            maxRecords = batch.size() / 2;
            for (int i = batch.size() - 1; i >= 0; i--) queue.push(batch.get(i));
            return;
        }
        batch.forEach(waiting -> waiting.outcome().completeExceptionally(failure));
        long requestId = batch.get(batch.size() - 1).terms().requestId();
        var skipped =
                new HttpError(424, "not_sent", null, "Not stored, because an earlier record for its partition failed.");
        while (!queue.isEmpty() && queue.element().terms().requestId() == requestId) {
            queue.remove().outcome().completeExceptionally(skipped);
        }
    }
}
