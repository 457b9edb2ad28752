package io.millrace.server.replica.read;

import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.TopicRef;
import io.millrace.server.replica.FetchPosition;
import io.millrace.server.replica.FetchWatchers.Change;
import io.millrace.server.replica.FetchWatchers.Watcher;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.jspecify.annotations.Nullable;

/** One partition of a fetch session: the fetch position, and the offsets last sent. Same owner as its session. */
final class CachedPartition implements Watcher {
    record Key(TopicRef topic, int partition) {}

    final Key key;

    /** Whether the partition has changed since the session last read it. Any thread may set it. */
    volatile boolean woken;

    private final FetchSession session;
    private FetchPartition asked;
    private @Nullable Replica watched;
    private @Nullable CompletableFuture<Void> awaitedDownload;
    private volatile boolean seesUncommitted;

    private long toldHighWatermark = -1;
    private long toldLastStableOffset = -1;
    private long toldStartOffset = -1;
    private long toldCleanedOffset;

    CachedPartition(FetchSession session, Key key, FetchPartition asked) {
        this.session = session;
        this.key = key;
        this.asked = asked;
    }

    void move(FetchPartition nowAsked) {
        asked = nowAsked;
    }

    long offset() {
        return asked.fetchOffset();
    }

    int leaderEpoch() {
        return asked.currentLeaderEpoch();
    }

    int maxBytes() {
        return asked.partitionMaxBytes();
    }

    FetchPosition position() {
        long cleanedOffset = OffsetTag.CLEANED.read(asked.unknownTaggedFields());
        return new FetchPosition(offset(), asked.lastFetchedEpoch(), asked.logStartOffset(), cleanedOffset);
    }

    /** Finds the replica and watches it. Watching comes before reading, so that no append is missed. */
    Replica attach(Replicas replicas, FetchParams params) throws PartitionRefusal {
        Replica replica = replicas.get(key.topic(), key.partition());
        if (replica != watched) {
            detach();
            seesUncommitted = params.isFollower();
            replica.watchers().add(this);
            watched = replica;
        }
        return replica;
    }

    void countRead(int bytes) {
        if (watched == null) return;
        watched.countTraffic(bytes);
        watched.clientTraffic().bytesOut().add(bytes);
    }

    void readAhead(long offset, int readBytes, int aheadBytes) {
        if (watched != null) watched.log().readAhead(offset, readBytes, aheadBytes);
    }

    /** Has the partition read again once a download has ended. */
    @SuppressWarnings("FutureReturnValueIgnored") // it never fails
    void wakeAfter(CompletableFuture<Void> download) {
        if (download == awaitedDownload && !download.isDone()) return;
        awaitedDownload = download;
        download.thenRun(() -> onChange(Change.VISIBLE));
    }

    void detach() {
        if (watched != null) watched.watchers().remove(this);
        watched = null;
    }

    @Override
    public void onChange(Change change) {
        if (woken || (change == Change.APPENDED && !seesUncommitted)) return;
        woken = true;
        session.wake(this);
    }

    /** Whether the partition's offsets differ from those last sent. */
    boolean hasNewOffsets(PartitionData answer) {
        return answer.highWatermark() != toldHighWatermark
                || answer.lastStableOffset() != toldLastStableOffset
                || answer.logStartOffset() != toldStartOffset
                || OffsetTag.CLEANED.read(answer.unknownTaggedFields()) != toldCleanedOffset;
    }

    void told(PartitionData answer) {
        // A follower that must truncate cannot use the offsets yet.
        toldHighWatermark = answer.divergingEpoch().endOffset() < 0 ? answer.highWatermark() : -1;
        toldLastStableOffset = answer.lastStableOffset();
        toldStartOffset = answer.logStartOffset();
        toldCleanedOffset = OffsetTag.CLEANED.read(answer.unknownTaggedFields());
    }
}
