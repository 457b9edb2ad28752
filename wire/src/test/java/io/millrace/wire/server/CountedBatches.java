package io.millrace.wire.server;

import static java.nio.file.StandardOpenOption.READ;

import io.millrace.wire.api.FileBatches;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A range of a real file that counts its releases. */
record CountedBatches(
        FileChannel channel, long position, int sizeInBytes, AtomicInteger releases, CompletableFuture<Void> cut)
        implements FileBatches {

    CountedBatches(FileChannel channel, long position, int sizeInBytes) {
        this(channel, position, sizeInBytes, new AtomicInteger(), new CompletableFuture<>());
    }

    static FileChannel fileOf(Path directory, byte[] content) throws IOException {
        return FileChannel.open(Files.write(directory.resolve("segment"), content), READ);
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public void onCut(Runnable action) {
        cut.thenRun(action);
    }

    @Override
    public void release() {
        releases.incrementAndGet();
    }
}
