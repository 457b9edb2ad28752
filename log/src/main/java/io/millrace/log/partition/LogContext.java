package io.millrace.log.partition;

import io.millrace.log.disk.DiskTask;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.segment.PartitionFolder;
import java.io.IOException;

/** What the parts of one log share besides its state: where it is, its settings, and whether it is still open. */
final class LogContext {
    /** Below the start records are deleted, and below the end they are in the bucket. */
    record RemoteRange(long startOffset, long endOffset) {
        static final RemoteRange NONE = new RemoteRange(0, 0);
    }

    private final LogId id;
    private final LogHealth health;
    private volatile PartitionFolder folder;
    private volatile LogHost host;
    private volatile LogConfig config = LogConfig.DEFAULT;
    private volatile boolean configured;
    private volatile boolean closed;
    private volatile long removalBound;
    private volatile RemoteRange remoteRange = RemoteRange.NONE;

    LogContext(LogId id, PartitionFolder folder, LogHost host) {
        this.id = id;
        this.folder = folder;
        this.host = host;
        this.health = new LogHealth(id, host);
    }

    LogHealth health() {
        return health;
    }

    LogId id() {
        return id;
    }

    PartitionFolder folder() {
        return folder;
    }

    LogHost host() {
        return host;
    }

    /** Call it under the checkpointer's, the syncer's and the log's lock. */
    void moveTo(PartitionFolder newFolder, LogHost newHost) {
        folder = newFolder;
        host = newHost;
        health.moveTo(newHost);
    }

    LogConfig config() {
        return config;
    }

    void configure(LogConfig newConfig) {
        config = newConfig;
        configured = true;
    }

    /** A recovered log has the default settings until it is configured, and must not delete data by those. */
    boolean mayRemoveData() {
        return configured && !closed;
    }

    /** Compaction may drop tombstones and markers below this. */
    long removalBound() {
        return removalBound;
    }

    void allowRemovalBelow(long offset) {
        removalBound = offset;
    }

    RemoteRange remoteRange() {
        return remoteRange;
    }

    void setRemoteRange(RemoteRange range) {
        remoteRange = range;
    }

    boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
    }

    /** Runs a step whose failure leaves the disk's content unknown, and so takes the directory offline. */
    void mustSucceed(DiskTask task) throws IOException {
        try {
            task.run();
        } catch (IOException e) {
            throw host.fail(e);
        }
    }

    void checkWritable() throws IOException {
        if (closed) throw new IOException("The log of " + id + " is closed");
        host.checkOnline();
    }
}
