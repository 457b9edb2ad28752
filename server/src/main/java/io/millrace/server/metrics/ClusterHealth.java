package io.millrace.server.metrics;

import io.millrace.coordinator.metadata.Delta;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.metadata.Topic;
import java.util.concurrent.atomic.LongAdder;

/** The whole cluster as this broker's images show it, so that any one broker that is left can raise the alarm. */
final class ClusterHealth {
    private final LongAdder isrShrinks = new LongAdder();
    private final LongAdder isrExpansions = new LongAdder();
    private final LongAdder leaderElections = new LongAdder();
    private final LongAdder controllerElections = new LongAdder();

    void onMetadata(Delta delta) {
        Image before = delta.before();
        Image after = delta.after();
        if (before == Image.EMPTY) return;
        if (after.controllerId().isPresent() && !after.controllerId().equals(before.controllerId()))
            controllerElections.increment();
        for (PartitionKey key : delta.partitions())
            before.partition(key).ifPresent(was -> after.partition(key).ifPresent(now -> onChange(was, now)));
    }

    private void onChange(PartitionState was, PartitionState now) {
        if (!now.isr().containsAll(was.isr())) isrShrinks.increment();
        if (!was.isr().containsAll(now.isr())) isrExpansions.increment();
        if (now.hasLeader() && now.leaderEpoch() != was.leaderEpoch()) leaderElections.increment();
    }

    void report(Readings out, Image image, int nodeId) {
        out.counter("cluster.isr.shrinks", "Times that an ISR lost members", isrShrinks.sum());
        out.counter("cluster.isr.expansions", "Times that an ISR gained members", isrExpansions.sum());
        out.counter("cluster.leader.elections", "Partition leaders elected", leaderElections.sum());
        out.counter("cluster.controller.elections", "Controllers elected", controllerElections.sum());
        out.gauge(
                "cluster.live.brokers",
                "Brokers that are serving",
                image.brokers().live().size());
        out.gauge("controller", "1 on the controller", image.controllerId().orElse(-1) == nodeId ? 1 : 0);
        reportPartitions(out, image, nodeId);
    }

    private static void reportPartitions(Readings out, Image image, int nodeId) {
        int all = 0;
        int led = 0;
        int offline = 0;
        int underReplicated = 0;
        int underMinIsr = 0;
        int faulty = 0;
        for (Topic topic : image.topics()) {
            for (int partition = 0; partition < topic.partitionCount(); partition++) {
                PartitionState state = image.partition(topic, partition);
                all++;
                faulty += image.faults(new PartitionKey(topic.id(), partition)).all().stream()
                        .filter(fault -> state.replicas().contains(fault.nodeId()))
                        .toList()
                        .size();
                if (state.leader() == nodeId) led++;
                if (!state.hasLeader()) offline++;
                if (image.isUnderReplicated(topic, partition)) underReplicated++;
                if (state.hasLeader() && !state.hasSufficientIsr()) underMinIsr++;
            }
        }
        out.gauge("led.partitions", "Partitions that this broker leads", led);
        out.gauge("cluster.faulty.replicas", "Replicas reported damaged, unwritable or offline", faulty);
        out.gauge("cluster.partitions", "All partitions", all);
        out.gauge("cluster.offline.partitions", "Partitions with no leader", offline);
        out.gauge("cluster.under.replicated.partitions", "Led partitions with a replica out of sync", underReplicated);
        out.gauge("cluster.under.min.isr.partitions", "Led partitions that refuse acks=all", underMinIsr);
    }
}
