package io.millrace.server.replica;

import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.remote.NotCached;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.RemoteSlice;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/** What replicas need of remote storage. No method waits for the bucket, and any thread may call them unless they say otherwise. */
public interface RemoteLogs {
    /** A tiered replica has a new state. On the metadata loop. */
    void onStateApplied(Replica replica);

    /** Empty if the bucket has no batch from {@code offset} on. */
    Optional<RemoteSlice> read(Replica replica, ReplicaTier tier, long offset, int maxBytes, OversizePolicy oversize)
            throws NotCached, IOException;

    /** The first record at or after the time, in the remote segments that have offsets below {@code toOffset}. */
    Optional<TimestampOffset> offsetAtTime(Replica replica, ReplicaTier tier, long timeMs, long toOffset)
            throws NotCached, IOException;

    /** For a tier that has records. */
    CompletableFuture<RemoteFolder.EndState> endState(Replica replica, ReplicaTier tier);

    /** Commits a new log start offset. It needs the metadata store, but not the bucket. */
    CompletableFuture<Errors> advanceStart(Leader leader, long offset);

    /** Why the replica's last use of the bucket failed, if it did. */
    Optional<String> lastError(Replica replica);
}
