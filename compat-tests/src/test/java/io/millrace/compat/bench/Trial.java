package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import java.util.function.Consumer;

/** Takes one contender through the planned loads. */
final class Trial {
    private static final int DENSE_FACTOR = 5;

    private final Stage stage;
    private final Plan plan;
    private final Results results;

    Trial(Contender contender, Plan plan, Results results) {
        this.stage = new Stage(contender, plan, results);
        this.plan = plan;
        this.results = results;
    }

    /** Returns whether every load was measured. */
    boolean run() {
        boolean complete = true;
        try (stage) {
            for (Load load : plan.loads()) {
                if (load.runsOn(stage.contender())) {
                    complete &= attempt(load);
                }
            }
        }
        return complete;
    }

    private boolean attempt(Load load) {
        stage.say("starting " + load);
        results.forget(stage.contender(), load);
        long startNs = System.nanoTime();
        try {
            measure(load);
            stage.say(load + " took " + Report.number((System.nanoTime() - startNs) / 1e9) + " s");
            return true;
        } catch (RuntimeException | AssertionError failure) {
            stage.say(load + " FAILED: " + failure);
            results.forget(stage.contender(), load);
            stage.close();
            return false;
        }
    }

    private void measure(Load load) {
        var raw = new RawLoads(stage);
        switch (load) {
            case STARTUP -> Startup.measure(stage);
            case EMBEDDED -> EmbeddedStartup.measure(stage);
            case COLD_START -> ColdStart.measure(stage);
            case PERF_TOOLS -> PerfTools.measure(stage);
            case SMALL -> raw.small();
            case SINGLE -> raw.single();
            case CONTENDED -> raw.contended();
            case BULK -> raw.bulk();
            case CATCH_UP -> CatchUp.measure(stage);
            case FSYNC -> raw.fsync();
            case JAVA_32 -> JavaProducers.onFewPartitions(stage);
            case JAVA_1000 -> JavaProducers.onManyPartitions(stage);
            case LATENCY_1 -> EndToEnd.ONE_BROKER.measure(stage);
            case GROUPS -> TenGroups.measure(stage);
            case REPLAY -> ColdReplay.measure(stage);
            case TRANSACTIONS -> Transactions.measure(stage);
            case COMMITS -> OffsetCommits.measure(stage);
            case QUEUE -> Queues.measure(stage);
            case HTTP -> HttpProduce.measure(stage);
            case TLS -> raw.bulkUnderTls();
            case REPLICATED -> raw.replicated();
            case LATENCY_3 -> EndToEnd.THREE_BROKERS.measure(stage);
            case FAILOVER -> stage.note(Figure.FAILOVER_WAIT, new Failover(stage.cluster(3)).longestWaitSeconds());
            case PARTITIONS -> onOwnCluster(1, plan.partitions(), ManyPartitions::createAndCrash);
            case LINK -> LinkCopy.measure(stage);
            case TIER -> TierLoads.onFiles(stage);
            case TIER_S3 -> TierLoads.onS3(stage);
            case DENSE -> onOwnCluster(1, DENSE_FACTOR * plan.partitions(), ManyPartitions::liveThroughRestarts);
            case WIDE_FAILOVER -> onOwnCluster(3, plan.partitions(), ManyPartitions::failOver);
            case TENFOLD -> Tenfold.measure(stage);
            case LINK_WIDE -> WideLink.measure(stage);
        }
    }

    private void onOwnCluster(int size, int partitions, Consumer<ManyPartitions> load) {
        try (Cluster fresh = stage.ownCluster(size).create()) {
            load.accept(new ManyPartitions(fresh, partitions, stage::note));
        }
    }
}
