package io.millrace.server.replica.tier;

import io.millrace.server.common.Futures;
import io.millrace.wire.api.ClientText;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;

/** Runs work that waits for the bucket on other threads. */
public final class BucketJobs {
    public interface Job<T> {
        T run() throws IOException;
    }

    private BucketJobs() {}

    /** Whatever the job throws fails the result, so that no failure can leave a caller waiting. */
    public static <T> CompletableFuture<T> run(Executor threads, Job<T> job) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return job.run();
                    } catch (IOException failure) {
                        throw new CompletionException(failure);
                    }
                },
                threads);
    }

    /** In one line. The JDK's message for a file is only its path. */
    public static String describe(Throwable failure) {
        Throwable cause = Futures.unwrap(failure);
        boolean explainsItself =
                cause instanceof IOException && !(cause instanceof FileSystemException) && cause.getMessage() != null;
        return ClientText.escaped(explainsItself ? String.valueOf(cause.getMessage()) : cause.toString());
    }
}
