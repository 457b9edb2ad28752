package io.millrace.server.share;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.client.BorrowedBytes;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.consumer.AbortedTransactions;
import io.millrace.server.common.Isolation;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.read.FetchRequester;
import io.millrace.server.security.access.Access;
import io.millrace.wire.api.Principal;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/**
 * Reads one share partition's batches, one read at a time, and keeps them while they may be needed again. It reads with a
 * Fetch, which takes care of cold and tiered records.
 */
final class BatchReader {
    static final int NEW_RECORDS_BYTES = 1 << 20;
    /** Records that are read again tend to be far apart. */
    static final int OLD_RECORDS_BYTES = 64 << 10;

    private static final short FETCH_VERSION = 13;
    private static final FetchRequester BROKER = new FetchRequester(Principal.ANONYMOUS, "", Access.UNLIMITED);
    private static final int MAX_WAIT_MS = 500;
    private static final Duration RETRY_DELAY = Duration.ofMillis(200);

    private final ShareEnvironment environment;
    private final Leader leader;
    private final Consumer<List<ShareBatch>> onRead;
    private final NavigableMap<Long, ShareBatch> byLastOffset = new TreeMap<>();
    private QueueConfig config;
    private boolean isReading;
    private boolean isClosed;
    private Errors error = Errors.NONE;
    // The last count of bytesFrom, which goes on from there as the log grows.
    private long countedFrom = -1;
    private long countedTo;
    private long countedBytes;

    /** @param onRead told when a read has ended, with what it found */
    BatchReader(ShareEnvironment environment, Leader leader, QueueConfig config, Consumer<List<ShareBatch>> onRead) {
        this.environment = environment;
        this.leader = leader;
        this.config = config;
        this.onRead = onRead;
    }

    /** The batch that covers the offset. If that is not at hand, a read starts unless one is under way or cannot find it. */
    @Nullable
    ShareBatch find(long offset, int readBytes) {
        Map.Entry<Long, ShareBatch> entry = byLastOffset.ceilingEntry(offset);
        if (entry != null && entry.getValue().firstOffset <= offset) {
            environment.memory().touch(entry.getValue());
            return entry.getValue();
        }
        PartitionLog log = leader.replica().log();
        long visibleEnd = config.isolation() == Isolation.READ_COMMITTED ? log.lastStableOffset() : log.highWatermark();
        if (!isReading && offset < visibleEnd) read(offset, readBytes);
        return null;
    }

    /** The bytes of the batches from the offset on that have been read. While those are not {@code enough}, it reads on. */
    long bytesFrom(long offset, long enough) {
        if (offset != countedFrom) {
            countedFrom = offset;
            countedTo = offset;
            countedBytes = 0;
        }
        for (ShareBatch batch; countedBytes < enough && (batch = find(countedTo, NEW_RECORDS_BYTES)) != null; ) {
            countedBytes += batch.bytes.remaining();
            countedTo = batch.lastOffset + 1;
        }
        return countedBytes;
    }

    /** False while it only waits to try again after an error. */
    boolean isReading() {
        return isReading && error == Errors.NONE;
    }

    /** Why the last read failed, if clients should hear of it. */
    Errors error() {
        return error;
    }

    void reconfigure(QueueConfig next) {
        config = next;
        forget(byLastOffset);
    }

    void forgetBelow(long offset) {
        forget(byLastOffset.headMap(offset));
    }

    void close() {
        isClosed = true;
        forget(byLastOffset);
    }

    private void read(long offset, int readBytes) {
        isReading = true;
        QueueConfig readWith = config;
        ClusterClient client = environment.client();
        var asked = new FetchPartition()
                .setPartition(leader.replica().key().partition())
                .setCurrentLeaderEpoch(leader.epoch())
                .setFetchOffset(offset)
                .setPartitionMaxBytes(readBytes);
        var request = new FetchRequestData()
                .setMinBytes(1)
                .setMaxWaitMs(MAX_WAIT_MS)
                .setIsolationLevel(config.isolation().code())
                .setTopics(List.of(new FetchTopic()
                        .setTopicId(leader.replica().key().topicId())
                        .setPartitions(List.of(asked))));
        CompletableFuture<List<ShareBatch>> read = client.readMemory()
                .fetching()
                .spend(
                        readBytes,
                        () -> environment
                                .fetches()
                                .fetch(request, FETCH_VERSION, BROKER, environment.loop(), neverAbandoned -> {})
                                .thenApply(BorrowedBytes::toHeap)
                                .thenCompose(reply -> decode(
                                        offset,
                                        reply.responses().get(0).partitions().get(0),
                                        readWith.ordersByKey())));
        environment.loop().await(read, (batches, failure) -> {
            Errors cause = failure == null ? Errors.NONE : ShareEnvironment.errorOf(failure);
            error = cause == Errors.CORRUPT_MESSAGE || cause == Errors.KAFKA_STORAGE_ERROR ? cause : Errors.NONE;
            if (failure != null || batches.isEmpty()) environment.loop().schedule(RETRY_DELAY, () -> finish(List.of()));
            else finish(readWith.equals(config) ? batches : List.of());
        });
    }

    private CompletableFuture<List<ShareBatch>> decode(long offset, PartitionData fetched, boolean withKeys) {
        ClusterError.check(fetched.errorCode());
        List<RecordBatch> batches = RecordBatch.split(((MemoryRecords) fetched.records()).buffer());
        return CompletableFuture.supplyAsync(
                () -> ShareBatch.listOf(
                        offset, batches, new AbortedTransactions(fetched.abortedTransactions()), withKeys),
                ShareBatch.needDecoding(batches, withKeys) ? environment.workers() : Runnable::run);
    }

    private void finish(List<ShareBatch> batches) {
        isReading = false;
        if (isClosed) return;
        ShareMemory memory = environment.memory();
        memory.trimCache();
        for (ShareBatch batch : batches) {
            forget(byLastOffset.subMap(batch.firstOffset, true, batch.lastOffset, true));
            byLastOffset.put(batch.lastOffset, batch);
            memory.cache(batch, () -> memory.uncache(Objects.requireNonNull(byLastOffset.remove(batch.lastOffset))));
        }
        onRead.accept(batches);
    }

    private void forget(Map<Long, ShareBatch> part) {
        part.values().forEach(environment.memory()::uncache);
        part.clear();
    }
}
