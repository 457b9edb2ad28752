package io.millrace.log.remote;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What has been downloaded, within a budget of bytes. Safe for any thread, and it never waits for the bucket: a miss starts
 * a download that all readers share, and that outlives the request which began it.
 *
 * <p>An entry is pinned until it is released, or has not been used for a while. When readers want more than fits, some wait
 * for room. Evicting instead would have each download push out another before that was read.
 */
final class DownloadCache {
    private static final long PIN_NS = Duration.ofSeconds(3).toNanos();

    /** Bounds the number of entries. */
    private static final long MIN_ENTRY_BYTES = 4 << 10;

    interface Download {
        Object run() throws IOException;
    }

    private static final class Entry {
        final CompletableFuture<Void> ready = new CompletableFuture<>();
        long sizeBytes;

        @Nullable
        Object value;

        @Nullable
        IOException failure;

        long pinnedUntilNs;

        boolean isPinned(long nowNs) {
            return (value == null && failure == null) || pinnedUntilNs - nowNs > 0;
        }
    }

    private final long budgetBytes;
    private final ToLongFunction<Object> weigher;
    private final Executor downloads;
    private final LongSupplier clockNs;

    /** Least recently used first. */
    private final Map<String, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

    /** The readers of a failed download hear of it at the next tick, so that they cannot retry in a tight loop. */
    private List<Entry> justFailed = new ArrayList<>();

    private CompletableFuture<Void> room = new CompletableFuture<>();
    private long usedBytes;

    DownloadCache(long budgetBytes, ToLongFunction<Object> weigher, Executor downloads, LongSupplier clockNs) {
        this.budgetBytes = budgetBytes;
        this.weigher = weigher;
        this.downloads = downloads;
        this.clockNs = clockNs;
    }

    /** A failed download is thrown once, and the next call tries again. */
    synchronized Object get(String key, long expectedBytes, Download download) throws NotCached, IOException {
        Entry entry = entries.get(key);
        long nowNs = clockNs.getAsLong();
        if (entry != null && entry.failure != null && entry.ready.isDone()) {
            remove(key);
            if (entry.isPinned(nowNs)) throw entry.failure;
            entry = null;
        }
        if (entry == null) {
            if (!makeRoom(expectedBytes, nowNs)) throw new NotCached(room);
            entry = start(key, expectedBytes, download);
        }
        if (entry.value == null) throw new NotCached(entry.ready);
        entry.pinnedUntilNs = nowNs + PIN_NS;
        return entry.value;
    }

    /** Returns false if there is no room. A quarter of the budget is kept for what readers are waiting for. */
    synchronized boolean prefetch(String key, long expectedBytes, Download download) {
        if (entries.containsKey(key)) return true;
        long nowNs = clockNs.getAsLong();
        long pinnedBytes = entries.values().stream()
                .filter(entry -> entry.isPinned(nowNs))
                .mapToLong(entry -> entry.sizeBytes)
                .sum();
        if (pinnedBytes + expectedBytes > budgetBytes / 4 * 3 || !makeRoom(expectedBytes, nowNs)) return false;
        start(key, expectedBytes, download);
        return true;
    }

    /** Keeps what this broker has written itself, if there is room. */
    synchronized void offer(String key, Object value) {
        long nowNs = clockNs.getAsLong();
        if (entries.containsKey(key) || !makeRoom(weigher.applyAsLong(value), nowNs)) return;
        var entry = new Entry();
        entry.value = value;
        entry.pinnedUntilNs = nowNs;
        resize(entry, weigher.applyAsLong(value));
        entries.put(key, entry);
    }

    /** The reader is done with it. It stays until its room is needed. */
    void release(String key) {
        synchronized (this) {
            Entry entry = entries.get(key);
            if (entry != null) entry.pinnedUntilNs = clockNs.getAsLong();
        }
        wakeThoseWaitingForRoom();
    }

    void tick() {
        List<Entry> failed;
        synchronized (this) {
            failed = justFailed;
            justFailed = new ArrayList<>();
        }
        failed.forEach(entry -> entry.ready.complete(null));
        wakeThoseWaitingForRoom();
    }

    synchronized long usedBytes() {
        return usedBytes;
    }

    private void wakeThoseWaitingForRoom() {
        CompletableFuture<Void> waiting;
        synchronized (this) {
            waiting = room;
            room = new CompletableFuture<>();
        }
        waiting.complete(null);
    }

    /** Something that is larger than the budget gets the cache to itself. */
    private boolean makeRoom(long sizeBytes, long nowNs) {
        for (Iterator<Entry> eldest = entries.values().iterator();
                usedBytes + sizeBytes > budgetBytes && eldest.hasNext(); ) {
            Entry entry = eldest.next();
            if (entry.isPinned(nowNs)) continue;
            eldest.remove();
            usedBytes -= entry.sizeBytes;
        }
        return entries.isEmpty() || usedBytes + sizeBytes <= budgetBytes;
    }

    private Entry start(String key, long expectedBytes, Download download) {
        var entry = new Entry();
        resize(entry, expectedBytes);
        entries.put(key, entry);
        downloads.execute(() -> run(entry, download));
        return entry;
    }

    private void run(Entry entry, Download download) {
        try {
            Object value = download.run();
            synchronized (this) {
                entry.value = value;
                entry.pinnedUntilNs = clockNs.getAsLong() + PIN_NS;
                resize(entry, weigher.applyAsLong(value));
            }
            entry.ready.complete(null);
        } catch (IOException | RuntimeException failure) {
            synchronized (this) {
                entry.failure = failure instanceof IOException checked ? checked : new IOException(failure);
                entry.pinnedUntilNs = clockNs.getAsLong() + PIN_NS;
                resize(entry, 0);
                justFailed.add(entry);
            }
        }
    }

    private void resize(Entry entry, long sizeBytes) {
        usedBytes += Math.max(MIN_ENTRY_BYTES, sizeBytes) - entry.sizeBytes;
        entry.sizeBytes = Math.max(MIN_ENTRY_BYTES, sizeBytes);
    }

    private void remove(String key) {
        Entry removed = entries.remove(key);
        if (removed != null) usedBytes -= removed.sizeBytes;
    }
}
