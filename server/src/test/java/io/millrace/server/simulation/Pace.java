package io.millrace.server.simulation;

import java.time.Duration;

/** The pauses between a client's steps. While faults last, a rare one outlasts the client's timeouts. */
final class Pace {
    private final Cluster cluster;
    private final long maxPauseMs;
    private boolean stopped;

    Pace(Cluster cluster, long maxPauseMs) {
        this.cluster = cluster;
        this.maxPauseMs = maxPauseMs;
    }

    void soon(Runnable next) {
        if (cluster.random.nextInt(100) == 0) afterStall(next);
        else after(cluster.anyTime(2, maxPauseMs), next);
    }

    void afterStall(Runnable next) {
        after(cluster.isStormy() ? cluster.anyTime(1500, 5000) : Duration.ZERO, next);
    }

    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped;
    }

    private void after(Duration pause, Runnable next) {
        cluster.time.schedule(pause, () -> {
            if (!stopped) next.run();
        });
    }
}
