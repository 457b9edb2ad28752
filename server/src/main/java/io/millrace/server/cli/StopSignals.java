package io.millrace.server.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CompletableFuture;

/** While it is open, turns SIGTERM and SIGINT into an orderly stop with exit status 0. */
final class StopSignals implements AutoCloseable {
    /** A signal that comes as a start is finishing waits for it. A start that is stuck is cut short, as by a crash. */
    private static final long START_GRACE_SECONDS = 2;

    private final CompletableFuture<Runnable> stop = new CompletableFuture<>();
    private final Thread hook = new Thread(this::onSignal, "shutdown");

    StopSignals() {
        Runtime.getRuntime().addShutdownHook(hook);
    }

    void stopWith(Runnable action) {
        stop.complete(action);
    }

    @Override
    public void close() {
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException alreadyRunning) {
            // The hook ends the process.
        }
    }

    private void onSignal() {
        stop.completeOnTimeout(() -> {}, START_GRACE_SECONDS, SECONDS).join().run();
        // Left to itself the JVM exits with 128 plus the signal's number, which service managers take for a failure.
        Runtime.getRuntime().halt(0);
    }
}
