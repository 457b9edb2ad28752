package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import java.time.Duration;
import java.util.function.Supplier;

/** What a load is given: one contender's brokers, the plan, and a place for its figures. */
final class Stage implements AutoCloseable {
    private static final double WARM_COMPILER_PERCENT = 5;

    /** The most that the compilers may add to a warm-up, as a multiple of the planned one. */
    private static final int MAX_EXTRA_WARM_UP = 6;

    private final Contender contender;
    private final Plan plan;
    private final Results results;

    private Cluster shared;
    private boolean warm;

    Stage(Contender contender, Plan plan, Results results) {
        this.contender = contender;
        this.plan = plan;
        this.results = results;
    }

    Contender contender() {
        return contender;
    }

    Plan plan() {
        return plan;
    }

    /** Running brokers, the last load's if it had as many. The stage stops them. */
    Cluster cluster(int size) {
        if (shared == null || shared.brokers().size() != size) {
            shared = promptlyDeleting(ownCluster(size)).start();
        }
        return shared;
    }

    /** Stops the shared brokers and plans new ones, which the caller closes. */
    Cluster.Builder ownCluster(int size) {
        close();
        return contender.cluster(size);
    }

    /** Otherwise each run's topic stays on disk for a minute after its deletion. */
    Cluster.Builder promptlyDeleting(Cluster.Builder builder) {
        return promptlyDeleting(contender, builder);
    }

    static Cluster.Builder promptlyDeleting(Contender contender, Cluster.Builder builder) {
        builder.set("log.segment.delete.delay.ms", 100);
        return contender.product() == Product.KAFKA ? builder.set("log.initial.task.delay.ms", 0) : builder;
    }

    /**
     * Repeats an untimed run, which returns how long it kept the brokers busy: for the whole warm-up on new brokers, and
     * for a part of it on those that an earlier load has warmed. It then goes on until the compilers are all but done. Whole
     * runs, since a JVM discards compiled code the first time that a connection closes or a topic goes.
     */
    void warmUp(Supplier<Duration> run) {
        if (plan.warmUp().isZero()) return;
        // The limit is a few lines of code, which are compiled at once.
        Duration least = warm || contender == Contender.LIMIT ? plan.laterWarmUp() : plan.warmUp();
        Duration most = least.plus(plan.warmUp().multipliedBy(MAX_EXTRA_WARM_UP));
        Duration spent = Duration.ZERO;
        double compilerPercent;
        do {
            Compilation before = Compilation.soFar();
            Duration stepEnd = spent.plus(plan.laterWarmUp());
            while (spent.compareTo(stepEnd) < 0) spent = spent.plus(run.get());
            compilerPercent = before.percentSince();
        } while (spent.compareTo(compilerPercent >= WARM_COMPILER_PERCENT ? most : least) < 0);
        say("  warmed for " + spent.toSeconds() + " s, to " + Report.number(compilerPercent) + "% compiling");
        warm = true;
    }

    /** As {@link #warmUp}, with a run that keeps the brokers busy throughout. */
    void warmUpWith(Runnable run) {
        warmUp(() -> {
            long startNs = System.nanoTime();
            run.run();
            return Duration.ofNanos(System.nanoTime() - startNs);
        });
    }

    /** Takes one run's value. The report gives the median. */
    void note(Figure figure, double value) {
        results.add(contender, figure, value);
        say("  " + figure.label + ": " + Report.number(value));
    }

    void say(String progress) {
        System.err.println(contender + ": " + progress);
    }

    /** Stops the shared brokers. The next load gets new ones. */
    @Override
    public void close() {
        warm = false;
        if (shared != null) {
            shared.close();
            shared = null;
        }
    }
}
