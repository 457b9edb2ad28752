package io.millrace.compat.bench;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Cluster;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The loads of the {@link Generator}. */
record RawLoads(Stage stage) {
    void small() {
        produce(Shape.SMALL, run -> {
            stage.note(Figure.SMALL_RATE, run.requestsPerSecond());
            stage.note(Figure.SMALL_CPU, run.brokerCpuUsPerRequest());
            stage.note(
                    Figure.SMALL_MEMORY,
                    Machine.residentMegabytes(stage.cluster(1).broker(1)));
        });
    }

    void single() {
        produce(Shape.SINGLE, run -> {
            stage.note(Figure.SINGLE_P50, run.latencyUs(50));
            stage.note(Figure.SINGLE_P99, run.latencyUs(99));
        });
    }

    void bulk() {
        Cluster cluster = stage.cluster(1);
        produceAndFetch(() -> new Run(cluster, Shape.BULK, Optional.empty()), Figure.BULK_PRODUCE, Figure.BULK_FETCH);
    }

    /** On a broker of its own, so that the other loads meet one that has never loaded TLS. */
    void bulkUnderTls() {
        var authority = new Authority();
        var tls = Optional.of(TlsChannel.trusting(authority));
        try (Cluster cluster = stage.promptlyDeleting(stage.ownCluster(1))
                .configure(broker ->
                        authority.issue("CN=broker").settings().forEach(broker.listen(Run.TLS_LISTENER, "SSL")::set))
                .start()) {
            produceAndFetch(() -> new Run(cluster, Shape.BULK, tls), Figure.TLS_PRODUCE, Figure.TLS_FETCH);
        }
    }

    void fsync() {
        produce(Shape.FSYNC, run -> stage.note(Figure.FSYNC_RATE, run.requestsPerSecond()));
    }

    void replicated() {
        produce(Shape.REPLICATED, run -> {
            stage.note(Figure.REPLICATED_RATE, run.requestsPerSecond());
            stage.note(Figure.REPLICATED_P99, run.latencyUs(99) / 1e3);
        });
    }

    private void produce(Shape shape, Consumer<Run> report) {
        Cluster cluster = stage.cluster(shape.replicas());
        exercise(shape, () -> new Run(cluster, shape, Optional.empty()), run -> {}, report);
    }

    private void produceAndFetch(Supplier<Run> runs, Figure produced, Figure fetched) {
        exercise(Shape.BULK, runs, Run::fetchAll, run -> {
            stage.note(produced, run.producedMegabytesPerSecond());
            stage.note(fetched, run.fetchedMegabytesPerSecond());
        });
    }

    /** Warms up, then reports each timed run. {@code afterProducing} is part of both. */
    private void exercise(Shape shape, Supplier<Run> runs, Consumer<Run> afterProducing, Consumer<Run> report) {
        Plan plan = stage.plan();
        stage.warmUp(() -> {
            try (Run run = runs.get()) {
                Duration busy = run.produce(plan.runTime(), plan.runBytes());
                afterProducing.accept(run);
                return busy;
            }
        });
        for (int i = 0; i < plan.runs(); i++) {
            try (Run run = runs.get()) {
                if (shape.records() > 1) {
                    Machine.touchPages(plan.runBytes());
                }
                run.produce(plan.runTime(), plan.runBytes());
                afterProducing.accept(run);
                stage.say("  " + run.cpuUse());
                report.accept(run);
            }
        }
    }
}
