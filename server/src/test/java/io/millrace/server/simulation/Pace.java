package io.millrace.server.simulation;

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
        boolean stalls = cluster.isStormy() && cluster.random.nextInt(100) == 0;
        cluster.time.schedule(stalls ? cluster.anyTime(1000, 5000) : cluster.anyTime(2, maxPauseMs), () -> {
            if (!stopped) next.run();
        });
    }

    void stop() {
        stopped = true;
    }

    boolean isStopped() {
        return stopped;
    }
}
