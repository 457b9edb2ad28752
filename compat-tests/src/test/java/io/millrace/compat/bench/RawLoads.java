package io.millrace.compat.bench;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Scratch;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The loads of the {@link Generator}. */
final class RawLoads {
    private final Stage stage;
    private final Plan plan;
    private final boolean onBrokers;

    /** Twice what a timed run would write at the pace of the last run, up to the most that one may. */
    private long bytesToTouch;

    RawLoads(Stage stage) {
        this.stage = stage;
        this.plan = stage.plan();
        this.onBrokers = stage.contender() != Contender.LIMIT;
        this.bytesToTouch = plan.runBytes();
    }

    void small() {
        produce(Shape.SMALL, run -> {
            stage.note(Figure.SMALL_RATE, run.requestsPerSecond());
            stage.note(Figure.SMALL_CPU, run.brokerCpuUsPerRequest());
            if (onBrokers) {
                stage.note(
                        Figure.SMALL_MEMORY,
                        Machine.residentMegabytes(stage.cluster(1).broker(1)));
            }
        });
    }

    void single() {
        produce(Shape.SINGLE, run -> {
            stage.note(Figure.SINGLE_P50, run.latencyUs(50));
            stage.note(Figure.SINGLE_P99, run.latencyUs(99));
        });
    }

    void contended() {
        produce(Shape.CONTENDED, run -> stage.note(Figure.CONTENDED_RATE, run.requestsPerSecond()));
    }

    void bulk() {
        if (onBrokers) {
            produceAndFetch(sinks(Shape.BULK), Figure.BULK_PRODUCE, Figure.BULK_FETCH);
        } else {
            produce(Shape.BULK, run -> stage.note(Figure.BULK_PRODUCE, run.producedMegabytesPerSecond()));
        }
    }

    /** On a broker of its own, so that the other loads meet one that has never loaded TLS. */
    void bulkUnderTls() {
        var authority = new Authority();
        var tls = Optional.of(TlsChannel.trusting(authority));
        try (Cluster cluster = stage.promptlyDeleting(stage.ownCluster(1))
                .configure(broker -> authority
                        .issue("CN=broker")
                        .settings()
                        .forEach(broker.listen(BrokerSink.TLS_LISTENER, "SSL")::set))
                .start()) {
            produceAndFetch(() -> new BrokerSink(cluster, Shape.BULK, tls), Figure.TLS_PRODUCE, Figure.TLS_FETCH);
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

    private Supplier<Sink> sinks(Shape shape) {
        if (!onBrokers) {
            return () -> new PlainServer(shape, Scratch.directory("limit"));
        }
        Cluster cluster = stage.cluster(shape.replicas());
        return () -> new BrokerSink(cluster, shape, Optional.empty());
    }

    private void produce(Shape shape, Consumer<Run> report) {
        exercise(shape, sinks(shape), run -> {}, report);
    }

    private void produceAndFetch(Supplier<Sink> sinks, Figure produced, Figure fetched) {
        exercise(Shape.BULK, sinks, Run::fetchAll, run -> {
            stage.note(produced, run.producedMegabytesPerSecond());
            stage.note(fetched, run.fetchedMegabytesPerSecond());
        });
    }

    /** Warms up, then reports each timed run. {@code afterProducing} is part of both. */
    private void exercise(Shape shape, Supplier<Sink> sinks, Consumer<Run> afterProducing, Consumer<Run> report) {
        stage.warmUp(() -> {
            try (var run = new Run(sinks.get(), shape)) {
                return drive(run, plan.laterWarmUp(), afterProducing);
            }
        });
        for (int i = 0; i < plan.runs(); i++) {
            try (var run = new Run(sinks.get(), shape)) {
                Machine.touchPages(bytesToTouch);
                drive(run, plan.runTime(), afterProducing);
                stage.say("  " + run.cpuUse());
                report.accept(run);
            }
        }
    }

    private Duration drive(Run run, Duration maxTime, Consumer<Run> afterProducing) {
        Duration busy = run.produce(maxTime, plan.runBytes());
        afterProducing.accept(run);
        double bytesPerTimedRun = (double) run.writtenBytes() * plan.runTime().toNanos() / busy.toNanos();
        bytesToTouch = Math.min(plan.runBytes(), (long) (2 * bytesPerTimedRun));
        return busy;
    }
}
