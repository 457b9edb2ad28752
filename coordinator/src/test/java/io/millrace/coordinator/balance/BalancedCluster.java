package io.millrace.coordinator.balance;

import io.millrace.coordinator.controller.Controller;
import io.millrace.coordinator.controller.ThreeCopiesPolicy;
import io.millrace.coordinator.metadata.MetadataScenario;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.ReplicaPlacer;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.BrokerRegistration.Intent;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.LoadReport;
import io.millrace.coordinator.metadata.record.LoadReport.Weighed;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaLoad;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The real controller and balancer on broker 1, among brokers whose replicas catch up as soon as time is let pass. */
final class BalancedCluster {
    static final BalancerSettings DEFAULTS =
            new BalancerSettings(true, Duration.ofSeconds(10), 16, true, Duration.ofSeconds(10));

    final MetadataScenario scenario = new MetadataScenario();

    /** Brokers that copy nothing. */
    final Set<Integer> stalled = new HashSet<>();

    Function<TopicIdPartition, ReplicaLoad> loads = key -> ReplicaLoad.NONE;
    boolean controllerIsBusy;
    int replicasCopied;
    int elections;

    BalancedCluster(BalancerSettings settings, String firstRack) {
        var policy = new ThreeCopiesPolicy();
        Incarnation self = scenario.incarnation(1, firstRack);
        var controller = new Controller(self, scenario.metadata, policy, scenario.time);
        scenario.metadata.subscribe(controller::onImage);
        scenario.metadata.subscribe(this::count);
        BooleanSupplier isIdle = () -> controller.isIdle() && !controllerIsBusy;
        new Balancer(self, scenario.metadata, isIdle, policy, settings, scenario.time, scenario.time).start();
        scenario.register(self, Intent.SERVING);
        scenario.write(update ->
                update.claimController(image().brokers().registration(1).orElseThrow()));
    }

    MetadataImage image() {
        return scenario.image();
    }

    void join(String rack, int... nodeIds) {
        for (int nodeId : nodeIds) scenario.register(scenario.incarnation(nodeId, rack), Intent.SERVING);
    }

    Topic createTopic(String name, int partitions, int replicas) {
        return scenario.createTopic(
                name, new ReplicaPlacer(image().brokers()).spread(partitions, replicas, 0), replicas >= 3 ? 2 : 1);
    }

    /** Lets time pass until a minute has gone by with no change. */
    void settle() {
        int quietSeconds = 0;
        for (int seconds = 0; quietSeconds < 60; seconds++) {
            if (seconds > 1000) throw new AssertionError("The cluster does not come to rest");
            long revision = image().revision();
            pass();
            quietSeconds = image().revision() == revision ? quietSeconds + 1 : 0;
        }
    }

    /** About a second. */
    void pass() {
        partitions().toList().forEach(this::catchUp);
        image().brokers().live().stream().map(BrokerRegistration::nodeId).forEach(this::report);
        scenario.time.advance(Duration.ofSeconds(1));
    }

    long replicasOn(int nodeId) {
        return countOf(state -> state.replicas().contains(nodeId));
    }

    long leadersOn(int nodeId) {
        return countOf(state -> state.leader() == nodeId);
    }

    ReplicaLoad loadOn(int nodeId) {
        return heldBy(nodeId).map(loads).reduce(ReplicaLoad.NONE, ReplicaLoad::plus);
    }

    Stream<PartitionState> states(Topic topic) {
        return topic.partitionKeys().map(this::state);
    }

    private void catchUp(TopicIdPartition key) {
        Predicate<Integer> copies = nodeId -> image().brokers().isLive(nodeId) && !stalled.contains(nodeId);
        PartitionState state = state(key);
        if (!state.hasLeader()
                || state.isr()
                        .containsAll(state.replicas().stream().filter(copies).toList())) return;
        scenario.write(update -> update.putPartition(
                key, state(key).withIsr(id -> state(key).isr().contains(id) || copies.test(id))));
    }

    private void report(int nodeId) {
        LoadReport report = LoadReport.of(
                heldBy(nodeId).map(key -> new Weighed(key, loads.apply(key))).toList());
        if (!report.equals(image().loadReport(nodeId).orElse(null)))
            scenario.write(update -> update.putLoadReport(nodeId, report));
    }

    private void count(MetadataDelta delta) {
        for (TopicIdPartition key : delta.partitions()) {
            PartitionState before = delta.before().partition(key).orElseThrow();
            PartitionState after = delta.after().partition(key).orElseThrow();
            replicasCopied +=
                    Math.max(0, after.replicas().size() - before.replicas().size());
            if (after.leader() != before.leader()) elections++;
            if (before.hasSufficientIsr()
                    && !after.hasSufficientIsr()
                    && after.replicas().size() < before.replicas().size())
                throw new AssertionError("A move took " + before + " below its minimum");
        }
    }

    private Stream<TopicIdPartition> heldBy(int nodeId) {
        return partitions().filter(key -> state(key).isr().contains(nodeId));
    }

    private long countOf(Predicate<PartitionState> test) {
        return partitions().map(this::state).filter(test).count();
    }

    private Stream<TopicIdPartition> partitions() {
        return image().topics().stream().flatMap(Topic::partitionKeys);
    }

    private PartitionState state(TopicIdPartition key) {
        return image().partition(key).orElseThrow();
    }
}
