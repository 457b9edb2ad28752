package io.millrace.log.segment;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.RemovalCause;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The open files and loaded indexes of one directory. Both are bounded, and dropped when nobody has used them lately. */
public final class SegmentCache {
    private static final int MAX_OPEN_FILES = 4096;
    private static final long MAX_INDEX_BYTES = 64 << 20;
    private static final int BYTES_PER_CACHED_INDEX = 256;
    private static final Duration IDLE = Duration.ofMinutes(1);

    /** Moved by {@link #expire}, so that an append does not read a clock for the cache's sake. */
    private volatile long nowNs;

    /** Made on first use: loading Caffeine would be a good part of an empty broker's start. */
    private volatile @Nullable Caches caches;

    private record IndexKey(SegmentFile file, StoredIndex stored) {}

    private record Caches(Cache<SegmentFile, SharedFile> files, Cache<IndexKey, IndexRows> indexes) {}

    private interface Loader<K, V> {
        V load(K key) throws IOException;
    }

    public SegmentCache(long nowMs) {
        nowNs = TimeUnit.MILLISECONDS.toNanos(nowMs);
    }

    public void expire(long nowMs) {
        nowNs = TimeUnit.MILLISECONDS.toNanos(nowMs);
        Caches made = caches;
        if (made == null) return;
        made.files.cleanUp();
        made.indexes.cleanUp();
    }

    SharedFile acquire(SegmentFile segment) throws IOException {
        while (true) {
            SharedFile shared = get(caches().files, segment, key -> new SharedFile(key.open()));
            if (shared.retain()) return shared;
        }
    }

    IndexRows index(SegmentFile segment, StoredIndex stored) throws IOException {
        return get(caches().indexes, new IndexKey(segment, stored), key -> stored.load(segment.disk(), segment));
    }

    void forgetIndex(SegmentFile segment, StoredIndex stored) {
        Caches made = caches;
        if (made != null) made.indexes.invalidate(new IndexKey(segment, stored));
    }

    void forget(SegmentFile segment) {
        Caches made = caches;
        if (made != null) made.files.invalidate(segment);
    }

    private static <K, V> V get(Cache<K, V> cache, K key, Loader<K, V> loader) throws IOException {
        Function<K, V> unchecked = absent -> {
            try {
                return loader.load(absent);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        };
        try {
            return cache.get(key, unchecked);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
    }

    private Caches caches() {
        Caches made = caches;
        return made != null ? made : makeCaches();
    }

    private synchronized Caches makeCaches() {
        if (caches != null) return caches;
        Cache<SegmentFile, SharedFile> files = builder()
                .maximumSize(MAX_OPEN_FILES)
                .removalListener(SegmentCache::release)
                .build();
        Cache<IndexKey, IndexRows> indexes = builder()
                .maximumWeight(MAX_INDEX_BYTES)
                .weigher((IndexKey key, IndexRows rows) -> BYTES_PER_CACHED_INDEX + rows.sizeBytes())
                .build();
        caches = new Caches(files, indexes);
        return caches;
    }

    private Caffeine<Object, Object> builder() {
        return Caffeine.newBuilder().executor(Runnable::run).ticker(() -> nowNs).expireAfterAccess(IDLE);
    }

    private static void release(@Nullable SegmentFile segment, @Nullable SharedFile shared, RemovalCause cause) {
        requireNonNull(shared).close();
    }
}
