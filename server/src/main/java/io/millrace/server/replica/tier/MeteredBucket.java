package io.millrace.server.replica.tier;

import io.millrace.log.bucket.Bucket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts the requests to a bucket. If the broker has none, each fails with a message that says so. */
public final class MeteredBucket implements Bucket {
    public enum Request {
        PUT,
        GET,
        LIST,
        DELETE
    }

    private record Counts(LongAdder all, LongAdder failed) {}

    private interface Call<T> {
        T run(Bucket bucket) throws IOException;
    }

    private final @Nullable Bucket bucket;
    private final Map<Request, Counts> counts = new EnumMap<>(Request.class);
    private final LongAdder uploadedBytes = new LongAdder();
    private final LongAdder downloadedBytes = new LongAdder();

    MeteredBucket(@Nullable Bucket bucket) {
        this.bucket = bucket;
        for (Request request : Request.values()) counts.put(request, new Counts(new LongAdder(), new LongAdder()));
    }

    public long requests(Request request) {
        return countsOf(request).all().sum();
    }

    public long failures(Request request) {
        return countsOf(request).failed().sum();
    }

    public long uploadedBytes() {
        return uploadedBytes.sum();
    }

    public long downloadedBytes() {
        return downloadedBytes.sum();
    }

    @Override
    public void put(String key, Body body) throws IOException {
        count(Request.PUT, target -> {
            target.put(key, body);
            return key;
        });
        uploadedBytes.add(body.sizeBytes());
    }

    @Override
    public ByteBuffer get(String key) throws IOException {
        return download(target -> target.get(key));
    }

    @Override
    public ByteBuffer get(String key, long position, int length) throws IOException {
        return download(target -> target.get(key, position, length));
    }

    @Override
    public List<String> list(String prefix, int limit) throws IOException {
        return count(Request.LIST, target -> target.list(prefix, limit));
    }

    @Override
    public void delete(String key) throws IOException {
        count(Request.DELETE, target -> {
            target.delete(key);
            return key;
        });
    }

    @Override
    public String toString() {
        return String.valueOf(bucket);
    }

    private ByteBuffer download(Call<ByteBuffer> call) throws IOException {
        ByteBuffer bytes = count(Request.GET, call);
        downloadedBytes.add(bytes.remaining());
        return bytes;
    }

    private <T> T count(Request request, Call<T> call) throws IOException {
        countsOf(request).all().increment();
        try {
            if (bucket != null) return call.run(bucket);
            throw new IOException(
                    "This broker has no remote storage. Set remote.log.storage.system.enable and remote.storage.url on every broker.");
        } catch (IOException failure) {
            countsOf(request).failed().increment();
            throw failure;
        }
    }

    private Counts countsOf(Request request) {
        return Objects.requireNonNull(counts.get(request));
    }
}
