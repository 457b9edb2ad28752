package io.millrace.compat.harness;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** Waiting, with one limit that only a broken broker reaches, however busy the machine. */
public final class Patience {
    public static final Duration LIMIT = Duration.ofSeconds(90);

    private Patience() {}

    /** Polls on the calling thread, so that a condition may use a consumer or a raw client. */
    public static ConditionFactory eventually() {
        return Awaitility.await()
                .atMost(LIMIT)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .pollInSameThread()
                .dontCatchUncaughtExceptions();
    }

    /** The future's value. If it failed, throws the client's own exception. */
    public static <T> T get(Future<T> future) {
        try {
            return future.get(LIMIT.toMillis(), MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        } catch (TimeoutException e) {
            throw new AssertionError("No answer within " + LIMIT, e);
        }
    }
}
