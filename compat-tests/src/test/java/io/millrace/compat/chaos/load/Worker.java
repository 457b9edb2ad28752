package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Anomaly;
import io.millrace.compat.chaos.history.History;
import io.millrace.compat.chaos.rig.Waiting;

/** A client on a thread of its own, which is started again whenever it ends. */
abstract class Worker {
    final String name;
    final Context context;
    final History history;
    private final Thread thread;
    private volatile boolean stopping;

    Worker(String name, Context context) {
        this.name = name;
        this.context = context;
        this.history = context.history();
        thread = new Thread(this::run, name);
        thread.setDaemon(true);
    }

    /** Opens a client, uses it until it is time to stop or to start afresh, and closes it. */
    abstract void live();

    final boolean isStopping() {
        return stopping;
    }

    final void start() {
        thread.start();
    }

    final void askToStop() {
        stopping = true;
    }

    final void stop() {
        askToStop();
        Waiting.until(() -> !thread.isAlive(), name + " has not finished");
    }

    private void run() {
        while (!stopping) {
            try {
                live();
            } catch (RuntimeException failure) {
                Failures.judge(name, failure, context);
                Waiting.sleepMs(300);
            } catch (AssertionError failure) {
                history.alarm(Anomaly.Kind.CLIENT_FAILED, name + ": " + failure);
            }
        }
    }
}
