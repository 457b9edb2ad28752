package io.millrace.server.link.fetcher;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.link.source.SourceException;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The copying of one partition by its leader here, for one leader epoch. Owned by the link's loop. */
final class ImportedPartition {
    private static final Logger LOG = LoggerFactory.getLogger(ImportedPartition.class);
    private static final int MAX_FETCH_BYTES = 4 << 20;
    private static final Duration RETRY_DELAY = Duration.ofMillis(200);
    private static final Duration PROBLEM_RETRY_DELAY = Duration.ofSeconds(2);

    /** An election or a quota explains a shorter wait. */
    private static final Duration STALL = Duration.ofSeconds(10);

    private static final String COPY_AGAIN =
            " The copy is kept. Delete the topic here to copy it afresh, or fail it over.";

    final TopicPartition name;

    private final Topic topic;
    private final Leader leader;
    private final PartitionLog log;
    private final ImportHost host;

    /** Whether a fetch or the disk work after it is under way, or the partition is waiting to be tried again. */
    private boolean isBusy;

    private boolean isStopped;

    /** The log's end before the last append. Waiting for this to commit keeps the followers at most two fetches behind. */
    private long mustCommitTo;

    /** The source's log start, once that has passed this log's end. The log restarts when the first batch there is known. */
    private long sourceStartOffset;

    private long fetchOffset;
    private long progressedNs;
    private @Nullable String problem;

    ImportedPartition(Topic topic, Leader leader, ImportHost host) {
        this.name = new TopicPartition(topic.name(), leader.replica().key().partition());
        this.topic = topic;
        this.leader = leader;
        this.log = leader.replica().log();
        this.host = host;
        this.progressedNs = host.loop().nowNs();
    }

    boolean isLedBy(Leader current) {
        return leader == current;
    }

    boolean isStopped() {
        return isStopped;
    }

    /** After the cut-over the log has batches of its own, which the source would report as lost. */
    boolean isReady() {
        LinkedTopic link = leader.replica().link();
        return !isBusy
                && !isStopped
                && link != null
                && link.isCopying()
                && leader.isServing()
                && log.highWatermark() >= mustCommitTo;
    }

    /** Whether the source's metadata is at least as new as the last batch that came from there. */
    boolean mayFetchIn(int sourceLeaderEpoch) {
        if (sourceLeaderEpoch >= log.lastBatchEpoch()) return true;
        stalled("The source has gone back to leader epoch " + sourceLeaderEpoch + " from " + log.lastBatchEpoch()
                + ", so it was restored or re-created." + COPY_AGAIN);
        return false;
    }

    Optional<LinkFinding> problem() {
        String text = leader.replica().state().hasSufficientIsr()
                ? problem
                : "Too few replicas here are in sync. Start the brokers that are down.";
        return Optional.ofNullable(text).map(present -> LinkFinding.problem(name.topic(), name + ": " + present));
    }

    FetchPartition startFetch(int sourceLeaderEpoch) {
        isBusy = true;
        fetchOffset = Math.max(log.endOffset(), sourceStartOffset);
        return new FetchPartition()
                .setPartition(name.index())
                .setCurrentLeaderEpoch(sourceLeaderEpoch)
                .setFetchOffset(fetchOffset)
                .setLastFetchedEpoch(isSkipping() ? -1 : log.lastBatchEpoch())
                .setPartitionMaxBytes(MAX_FETCH_BYTES);
    }

    void onUnanswered() {
        isBusy = false;
    }

    void onThrottled() {
        stalled(
                "The source's quota for the link lets nothing through. Raise its consumer_byte_rate above the size of a batch.");
    }

    void onError(Errors error) {
        stalled(SourceException.describe(error, "serve offset " + log.endOffset(), "Read on the topic"));
        pause(problem == null ? RETRY_DELAY : PROBLEM_RETRY_DELAY);
    }

    /**
     * Stores the reply's batches, which are borrowed only for the call.
     *
     * @param hadRoom whether the reply has no records at all, so that no other partition kept this one's out
     */
    void onReply(PartitionData reply, boolean hadRoom) {
        if (!leader.isServing()) {
            isBusy = false;
            return;
        }
        if (reply.divergingEpoch().endOffset() >= 0) {
            stopAsTruncated(Math.min(
                    reply.divergingEpoch().endOffset(),
                    log.endOfEpoch(reply.divergingEpoch().epoch()).endOffset()));
            return;
        }
        ByteBuffer bytes = reply.records() instanceof MemoryRecords records ? records.buffer() : ByteBuffer.allocate(0);
        try {
            List<RecordBatch> batches = RecordBatch.split(withoutOldFormats(bytes));
            if (batches.isEmpty()) onNothing(reply, hadRoom);
            else store(batches, bytes, reply.logStartOffset());
        } catch (PartitionRefusal | BatchRefusal refusal) {
            fail("The source's batches from offset " + log.endOffset() + " cannot be stored: " + refusal.getMessage());
        } catch (RuntimeException unexpected) {
            LOG.error("Could not store the source's batches for {}", name, unexpected);
            fail("An internal error: " + unexpected + ". The broker's log has more.");
        }
    }

    /** The source does not have the offset that was fetched, and has this range. */
    void onOutOfRange(long startOffset, long endOffset) {
        if (endOffset < fetchOffset) {
            stopAsTruncated(endOffset);
        } else if (startOffset <= fetchOffset) {
            onError(Errors.OFFSET_OUT_OF_RANGE);
        } else {
            if (log.endOffset() > 0) {
                host.onNote()
                        .accept(LinkFinding.note(
                                name.topic(),
                                name + ": the source deleted offsets " + fetchOffset + " to " + (startOffset - 1)
                                        + " before they were copied."));
            }
            sourceStartOffset = startOffset;
            isBusy = false;
        }
    }

    private boolean isSkipping() {
        return fetchOffset > log.endOffset();
    }

    private void store(List<RecordBatch> batches, ByteBuffer bytes, long sourceStart) throws PartitionRefusal {
        boolean isEmpty = log.startOffset() == fetchOffset;
        RecordBatch first = batches.get(0);
        // DeleteRecords can leave the source's start inside a batch. It is stored whole, and the start moved after.
        boolean startsInside =
                0 <= first.baseOffset() && first.baseOffset() < fetchOffset && fetchOffset < first.endOffset();
        if (isSkipping() || (isEmpty && startsInside)) {
            ByteBuffer kept = ByteBuffer.allocate(bytes.remaining()).put(bytes).flip();
            long baseOffset = startsInside ? first.baseOffset() : fetchOffset;
            onDisk(() -> {
                leader.restartImportAt(baseOffset);
                leader.appendImported(kept);
            });
        } else if (!isEmpty && mayHaveMissedTombstones(batches)) {
            stop(
                    "The link fell further behind than delete.retention.ms, so the source may have compacted away deletions that the copy lacks."
                            + " Raise that setting on the source." + COPY_AGAIN);
        } else {
            leader.appendImported(bytes);
            mustCommitTo = fetchOffset;
            if (log.endOffset() > fetchOffset) onProgress(sourceStart);
            else awaitEpochFloor();
        }
    }

    private void awaitEpochFloor() {
        stalled("It waits for the controller to raise its leader epoch past the source's.");
        pause(RETRY_DELAY);
    }

    /** The batches that follow one of an old format are left for the next fetch, which then begins with that one. */
    private static ByteBuffer withoutOldFormats(ByteBuffer bytes) {
        int at = bytes.position();
        for (RecordBatch batch; bytes.limit() - at > RecordBatch.CHECKSUMMED_FROM; at += batch.sizeBytes()) {
            batch = new RecordBatch(bytes.slice(at, bytes.limit() - at));
            if (batch.magic() < RecordBatch.MAGIC && at == bytes.position()) {
                throw BatchRefusal.invalid("They are in message format " + batch.magic() + ", from before Kafka 0.11."
                        + " Delete them on the source with kafka-delete-records, or copy this topic with MirrorMaker.");
            }
            if (batch.magic() < RecordBatch.MAGIC) return bytes.limit(at);
            if (batch.sizeBytes() < RecordBatch.HEADER_BYTES || batch.sizeBytes() > bytes.limit() - at) break;
        }
        return bytes;
    }

    /** If the source has compacted nothing out of these batches, it does not matter how late they come. */
    private boolean mayHaveMissedTombstones(List<RecordBatch> batches) {
        LinkedTopic link = leader.replica().link();
        if (link == null || host.loop().nowEpochMs() <= link.tombstonesSafeUntilMs()) return false;
        long records = batches.stream().mapToLong(RecordBatch::recordCount).sum();
        return records < batches.get(batches.size() - 1).endOffset() - fetchOffset;
    }

    private void onNothing(PartitionData reply, boolean hadRoom) {
        if (isSkipping() && (hadRoom || reply.highWatermark() <= fetchOffset)) {
            long startOffset = fetchOffset;
            onDisk(() -> leader.restartImportAt(startOffset));
        } else if (hadRoom && reply.highWatermark() > log.endOffset()) {
            stalled("The source ends at offset " + reply.highWatermark() + " but sends nothing from " + log.endOffset()
                    + ". If it has compacted its last records away, write one more there.");
            pause(RETRY_DELAY);
        } else {
            onProgress(reply.logStartOffset());
        }
    }

    private void onProgress(long sourceStart) {
        progressedNs = host.loop().nowNs();
        problem = null;
        long startOffset = Math.min(sourceStart, log.highWatermark());
        if (startOffset > leader.replica().logStartOffset()) onDisk(() -> leader.advanceStartOffset(startOffset));
        else isBusy = false;
    }

    private interface DiskWork {
        void run() throws PartitionRefusal;
    }

    private void onDisk(DiskWork work) {
        host.disk().execute(() -> {
            try {
                work.run();
                host.loop().execute(() -> {
                    if (isSkipping()) awaitEpochFloor();
                    else isBusy = false;
                });
            } catch (PartitionRefusal refusal) {
                host.loop().execute(() -> fail(String.valueOf(refusal.getMessage())));
            }
        });
    }

    private void stopAsTruncated(long offset) {
        stop("The source has lost or replaced its records from offset " + offset + ", and the copy goes on to "
                + log.endOffset() + "." + COPY_AGAIN);
    }

    /** It is recorded, since later the source's log may no longer show the reason. */
    private void stop(String reason) {
        LOG.error("Stopped copying {}. {}", name, reason);
        isStopped = true;
        problem = reason;
        recordStop(reason);
    }

    private void recordStop(String reason) {
        CompletableFuture<Boolean> recorded = host.metadata()
                .update(image -> image.links().copying(topic).isEmpty()
                        ? UpdateResult.none(false)
                        : new MetadataUpdate(image)
                                .putLinkStop(topic, name.index(), reason)
                                .yielding(true));
        host.loop().await(recorded, (done, failure) -> {
            if (failure != null) host.loop().schedule(PROBLEM_RETRY_DELAY, () -> recordStop(reason));
        });
    }

    private void fail(String reason) {
        problem = reason;
        pause(PROBLEM_RETRY_DELAY);
    }

    /** Becomes the partition's problem if there has been no progress for a while. */
    private void stalled(String reason) {
        if (host.loop().nowNs() - progressedNs > STALL.toNanos()) problem = reason;
    }

    private void pause(Duration delay) {
        host.loop().schedule(delay, () -> isBusy = false);
    }
}
