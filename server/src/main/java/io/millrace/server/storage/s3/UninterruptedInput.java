package io.millrace.server.storage.s3;

import io.millrace.log.bucket.Bucket;
import io.millrace.server.replica.tier.BucketJobs;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;

/**
 * Reads a stream on another thread. The SDK interrupts a request that times out, and a thread that is interrupted while it
 * reads a segment closes that file for all its users.
 */
final class UninterruptedInput extends InputStream {
    private static final int MAX_BUFFER_BYTES = 256 << 10;
    private static final Executor READERS = Executors.newCachedThreadPool(task -> {
        var thread = new Thread(task, "upload-reader");
        thread.setDaemon(true);
        return thread;
    });

    private final InputStream source;

    private UninterruptedInput(InputStream source) {
        this.source = source;
    }

    static InputStream of(Bucket.Body body) {
        return new BufferedInputStream(
                new UninterruptedInput(body.open()), (int) Math.min(MAX_BUFFER_BYTES, body.sizeBytes() + 1));
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        try {
            return BucketJobs.run(READERS, () -> source.read(target, offset, length))
                    .join();
        } catch (CompletionException failure) {
            throw new IOException(BucketJobs.describe(failure), failure);
        }
    }
}
