package io.millrace.compat.bench;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Tuning;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/** Takes one product through the planned loads. Loads that need the same number of brokers share them. */
final class Trial {
    private static final int LATER_WARM_UP_DIVISOR = 5;
    private static final int DENSE_FACTOR = 5;

    private final Product product;
    private final Plan plan;
    private final Results results;

    private Cluster cluster;
    private boolean warm;
    private Optional<Authority> authority = Optional.empty();

    Trial(Product product, Plan plan, Results results) {
        this.product = product;
        this.plan = plan;
        this.results = results;
    }

    /** Returns whether every load was measured. */
    boolean run() {
        if (plan.loads().stream().anyMatch(Load::writesMuch)) {
            say("touching pages");
            Machine.touchPages(2 * plan.runBytes());
        }
        boolean complete = true;
        for (Load load : plan.loads()) {
            if (product == Product.KAFKA && !load.isCompared()) continue;
            try {
                measure(load);
            } catch (RuntimeException | AssertionError failure) {
                say(load + " FAILED: " + failure);
                results.forget(product, load);
                stopCluster();
                complete = false;
            }
        }
        stopCluster();
        return complete;
    }

    private void measure(Load load) {
        say("starting " + load);
        switch (load) {
            case STARTUP -> startUp();
            case SMALL ->
                produce(Shape.SMALL, run -> {
                    note(Figure.SMALL_RATE, run.requestsPerSecond());
                    note(Figure.SMALL_CPU, run.brokerCpuUsPerRequest());
                    note(Figure.SMALL_MEMORY, Machine.residentMegabytes(cluster.broker(1)));
                });
            case SINGLE ->
                produce(Shape.SINGLE, run -> {
                    note(Figure.SINGLE_P50, run.latencyUs(50));
                    note(Figure.SINGLE_P99, run.latencyUs(99));
                });
            case BULK ->
                exercise(Shape.BULK, Run::fetchAll, run -> {
                    note(Figure.BULK_PRODUCE, run.producedMegabytesPerSecond());
                    note(Figure.BULK_FETCH, run.fetchedMegabytesPerSecond());
                });
            case FSYNC -> produce(Shape.FSYNC, run -> note(Figure.FSYNC_RATE, run.requestsPerSecond()));
            case HTTP -> {
                post(Figure.HTTP_SINGLE, 1);
                post(Figure.HTTP_BATCHED, 100);
            }
            case TLS -> bulkUnderTls();
            case REPLICATED ->
                produce(Shape.REPLICATED, run -> {
                    note(Figure.REPLICATED_RATE, run.requestsPerSecond());
                    note(Figure.REPLICATED_P99, run.latencyUs(99) / 1e3);
                });
            case FAILOVER -> note(Figure.FAILOVER_WAIT, new Failover(clusterOf(3)).longestWaitSeconds());
            case PARTITIONS -> onNewCluster(1, plan.partitions(), ManyPartitions::createAndCrash);
            case DENSE -> onNewCluster(1, DENSE_FACTOR * plan.partitions(), ManyPartitions::liveThroughRestarts);
            case WIDE_FAILOVER -> onNewCluster(3, plan.partitions(), ManyPartitions::failOver);
            case TENFOLD -> {
                stopCluster();
                try (Cluster first = asShipped(1).create();
                        Cluster second = asShipped(1).create()) {
                    Tenfold.compare(first, second, plan, this::note);
                }
            }
        }
    }

    private void onNewCluster(int size, int partitions, Consumer<ManyPartitions> load) {
        stopCluster();
        try (Cluster fresh = asShipped(size).create()) {
            load.accept(new ManyPartitions(fresh, partitions, this::note));
        }
    }

    private void startUp() {
        // Untimed: it fills the page cache, and Millrace's first launch after a build makes its class-data archive.
        asShipped(1).start().close();
        for (int i = 0; i < plan.runs(); i++) {
            try (Cluster fresh = asShipped(1).create()) {
                Broker broker = fresh.broker(1);
                note(Figure.LAUNCH, Startup.secondsToFirstReply(broker));
                note(Figure.IDLE_MEMORY, Startup.idleMegabytes(broker));
            }
        }
    }

    /** On a broker of its own, so that the other loads meet one that has never loaded TLS. */
    private void bulkUnderTls() {
        stopCluster();
        authority = Optional.of(new Authority());
        try {
            exercise(Shape.BULK, Run::fetchAll, run -> {
                note(Figure.TLS_PRODUCE, run.producedMegabytesPerSecond());
                note(Figure.TLS_FETCH, run.fetchedMegabytesPerSecond());
            });
        } finally {
            authority = Optional.empty();
            stopCluster();
        }
    }

    /** The HTTP code is cold however long the broker has served Kafka clients. */
    private void post(Figure figure, int recordsPerRequest) {
        var load = new HttpProduce(clusterOf(1), recordsPerRequest);
        for (long runs = plan.warmUp().dividedBy(plan.runTime()) / 2; runs > 0; runs--) {
            load.recordsPerSecond(plan.runTime());
        }
        for (int i = 0; i < plan.runs(); i++) {
            note(figure, load.recordsPerSecond(plan.runTime()));
        }
    }

    private void produce(Shape shape, Consumer<Run> report) {
        exercise(shape, run -> {}, report);
    }

    /** Warms up, then reports each timed run. {@code afterProducing} is part of both. */
    private void exercise(Shape shape, Consumer<Run> afterProducing, Consumer<Run> report) {
        Cluster brokers = clusterOf(shape.replicas());
        Optional<SslContext> tls = authority.map(TlsChannel::trusting);
        Duration warmUpLeft = warm ? plan.warmUp().dividedBy(LATER_WARM_UP_DIVISOR) : plan.warmUp();
        // In whole runs, since a JVM discards compiled code the first time that a connection closes or a topic goes.
        while (warmUpLeft.toMillis() > 0) {
            try (var run = new Run(brokers, shape, tls)) {
                warmUpLeft = warmUpLeft.minus(run.produce(plan.runTime(), plan.runBytes()));
                afterProducing.accept(run);
            }
        }
        warm = true;
        for (int i = 0; i < plan.runs(); i++) {
            try (var run = new Run(brokers, shape, tls)) {
                if (shape.records() > 1) {
                    Machine.touchPages(plan.runBytes());
                }
                run.produce(plan.runTime(), plan.runBytes());
                afterProducing.accept(run);
                say("  " + run.cpuUse());
                report.accept(run);
            }
        }
    }

    private Cluster clusterOf(int size) {
        if (cluster == null || cluster.brokers().size() != size) {
            stopCluster();
            // Otherwise each run's topic stays on disk for a minute after its deletion.
            Cluster.Builder builder = asShipped(size).set("log.segment.delete.delay.ms", 500);
            if (product == Product.KAFKA) {
                builder.set("log.initial.task.delay.ms", 0);
            }
            authority.ifPresent(issuer -> builder.configure(broker ->
                    issuer.issue("CN=broker").settings().forEach(broker.listen(Run.TLS_LISTENER, "SSL")::set)));
            cluster = builder.start();
            warm = false;
        }
        return cluster;
    }

    private Cluster.Builder asShipped(int size) {
        return Cluster.ofSize(size).product(product).tuning(Tuning.AS_SHIPPED);
    }

    private void stopCluster() {
        if (cluster != null) {
            cluster.close();
            cluster = null;
        }
    }

    private void note(Figure figure, double value) {
        results.add(product, figure, value);
        say("  " + figure.label + ": " + Report.number(value));
    }

    private void say(String progress) {
        System.err.println(product.name().toLowerCase(Locale.ROOT) + ": " + progress);
    }
}
