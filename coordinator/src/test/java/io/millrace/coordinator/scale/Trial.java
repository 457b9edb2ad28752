package io.millrace.coordinator.scale;

import io.millrace.coordinator.balance.WhatIf;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.ReplicaPlacer;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaLoad;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.etcd.EtcdCluster;
import io.millrace.coordinator.store.etcd.EtcdSettings;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;

/** Builds a cluster and takes it through its failures, all in rack 0. After each, it checks every partition. */
final class Trial {
    private static final int FIRST_CONTROLLER = 0;
    private static final int SECOND_CONTROLLER = 1;

    /** The full load, for each of a million partitions. */
    private static final ReplicaLoad REPLICA_LOAD = new ReplicaLoad(7_300_000_000L, 12_000);

    private final Size size;
    private final EtcdSettings etcd;
    private final Crowd crowd;
    private final Figures figures;

    private Trial(Size size, EtcdSettings etcd, Crowd crowd, Figures figures) {
        this.size = size;
        this.etcd = etcd;
        this.crowd = crowd;
        this.figures = figures;
    }

    static Figures run(Size size, PrintStream out) throws IOException {
        try (var member = EtcdCluster.start(1, "--quota-backend-bytes=8589934592")) {
            var etcd = new EtcdSettings(member.endpoints(), "/millrace");
            var figures = new Figures(out);
            try (var crowd = new Crowd(etcd, size)) {
                var trial = new Trial(size, etcd, crowd, figures);
                trial.underFirstController();
                trial.underSecondController();
            }
            figures.printAmounts();
            return figures;
        }
    }

    private void underFirstController() throws IOException {
        try (Seat seat = seat(FIRST_CONTROLLER)) {
            seat.load();
            seat.write(round -> round.update().raiseFeatures(FeatureLevels.SUPPORTED));
            crowd.start(List.of(FIRST_CONTROLLER), seat.image());
            seat.await(image -> image.brokers().registration(FIRST_CONTROLLER).isPresent());
            crowd.makeController(FIRST_CONTROLLER, seat.image());
            figures.measure(
                    "All brokers start", seat, () -> start(seat, size.nodeIds().subList(1, size.brokers())));
            figures.measure("Topics are created", seat, () -> createTopics(seat));
            measureContent(seat, "new");
            measurePlans(seat.image());

            int victim = size.racks();
            figures.measure("A broker fails", seat, () -> crash(seat, List.of(victim)));
            checkServedByTheLiving(seat.image());
            figures.measure("It is admitted again", seat, () -> start(seat, List.of(victim)));
            List<TopicIdPartition> held = seat.image().partitionsOn(victim);
            figures.measure("It rejoins, and leads after the next plan", seat, () -> rejoin(seat, victim, held));
            measureFanOut(seat, 2 * victim);
        }
    }

    private void underSecondController() throws IOException {
        try (Seat seat = seat(SECOND_CONTROLLER)) {
            seat.load();
            List<TopicIdPartition> held = seat.image().partitionsOn(FIRST_CONTROLLER);
            figures.measure("The controller fails", seat, () -> {
                crowd.crash(List.of(FIRST_CONTROLLER), seat.image());
                seat.await(image -> image.controllerId().isEmpty());
                crowd.makeController(SECOND_CONTROLLER, seat.image());
                seat.await(all(held, state -> !state.isr().contains(FIRST_CONTROLLER)));
            });
            figures.measure("Its successor checks the rest", seat, () -> seat.awaitIdle(image -> true));
            checkServedByTheLiving(seat.image());

            List<Integer> rack = size.nodeIds().stream()
                    .filter(nodeId -> size.rackOf(nodeId) == 0)
                    .toList();
            List<Integer> running =
                    rack.stream().filter(seat.image().brokers()::isLive).toList();
            figures.measure("A rack fails", seat, () -> crash(seat, running));
            checkServedByTheLiving(seat.image());
            figures.measure("The rack is admitted again", seat, () -> start(seat, rack));
            measureContent(seat, "after the rack failed");
        }
    }

    private void createTopics(Seat seat) {
        var placer = new ReplicaPlacer(seat.image().brokers());
        seat.write(round -> {
            for (int first = 0; first < size.partitions(); first += Size.PARTITIONS_PER_TOPIC) {
                int count = Math.min(Size.PARTITIONS_PER_TOPIC, size.partitions() - first);
                List<List<Integer>> replicas = placer.spread(count, Size.REPLICAS, first);
                round.update().putTopic(new Topic(Uuid.randomUuid(), "topic-" + first, replicas, Map.of(), 2));
            }
        });
        seat.awaitIdle(image -> true);
    }

    private void start(Seat seat, List<Integer> nodeIds) {
        crowd.start(nodeIds, seat.image());
        seat.awaitIdle(image -> nodeIds.stream().allMatch(image.brokers()::isLive));
    }

    private void crash(Seat seat, List<Integer> nodeIds) {
        crowd.crash(nodeIds, seat.image());
        seat.awaitIdle(image -> nodeIds.stream().noneMatch(image.brokers()::isLive));
    }

    /** Writes what the leaders would once the broker has caught up. */
    private static void rejoin(Seat seat, int nodeId, List<TopicIdPartition> held) {
        Predicate<PartitionState> isBack = state -> state.isr().contains(nodeId);
        while (!all(held, isBack).test(seat.image())) {
            seat.write(round -> held.forEach(key -> addToIsr(round, seat.image(), key, nodeId)));
        }
        seat.awaitIdle(image -> held.stream().allMatch(key -> isLedAsPreferred(image, key)));
    }

    private static void addToIsr(WriteRound round, MetadataImage image, TopicIdPartition key, int nodeId) {
        PartitionState state = image.partition(key).orElseThrow();
        PartitionState grown = state.withIsr(id -> id == nodeId || state.isr().contains(id));
        round.update().putPartition(key, grown).relyingOnBroker(nodeId);
    }

    private static boolean isLedAsPreferred(MetadataImage image, TopicIdPartition key) {
        PartitionState state = image.partition(key).orElseThrow();
        return state.leader() == state.replicas().get(0);
    }

    private void measureFanOut(Seat seat, int victim) {
        try (var audience = new Audience(etcd, size.brokers())) {
            figures.measure(
                    "Every broker's calls of 2 idle s",
                    seat,
                    () -> audience.idleForTwoSeconds(seat.image().brokers().live()));
            figures.measure("A broker fails, and every broker hears", seat, () -> {
                crash(seat, List.of(victim));
                audience.awaitRevision(seat.image().revision());
            });
            figures.note("Watch events for that failure", audience.events());
            figures.note("Watch bytes for that failure", audience.bytes());
        }
        checkServedByTheLiving(seat.image());
    }

    private void measureContent(Seat seat, String when) throws IOException {
        figures.note("etcd bytes, " + when, Audience.etcdBytes(etcd));
        long heapBytes = seat.liveHeapBytes();
        try (Seat newcomer = seat(size.brokers())) {
            figures.measure("A broker loads the image, " + when, newcomer, newcomer::load);
            figures.note("Image bytes, " + when, seat.liveHeapBytes() - heapBytes);
        }
    }

    /** The cluster's own balancer only returns leaders, since no broker reports its load. These plans go further. */
    private void measurePlans(MetadataImage image) {
        var even = new WhatIf(image).loadsAre(nodeId -> REPLICA_LOAD);
        int tenth = size.brokers() / 10;
        List<Incarnation> newcomers = IntStream.range(0, tenth)
                .mapToObj(index -> crowd.incarnation(size.brokers() + index))
                .toList();
        notePlan("at rest", even);

        notePlan("with a tenth more brokers", even.joinedBy(newcomers));
        notePlan(
                "with as many old ones draining into them",
                even.joinedBy(newcomers).draining(size.nodeIds().subList(0, tenth)));
        notePlan(
                "with half the brokers twice as loaded",
                even.loadsAre(nodeId -> nodeId < size.brokers() / 2 ? REPLICA_LOAD.plus(REPLICA_LOAD) : REPLICA_LOAD));
    }

    /** The second of two, since a controller plans all the time and has long compiled the code. */
    private void notePlan(String when, WhatIf cluster) {
        figures.note("Steps of a plan " + when, cluster.plan());
        long startNs = Seat.threadCpuNs();
        cluster.plan();
        figures.note("CPU ms of a plan " + when, (Seat.threadCpuNs() - startNs) / 1_000_000);
    }

    private Seat seat(int nodeId) throws IOException {
        return new Seat(etcd, crowd.incarnation(nodeId), size);
    }

    private static Predicate<MetadataImage> all(List<TopicIdPartition> keys, Predicate<PartitionState> test) {
        return image ->
                keys.stream().allMatch(key -> test.test(image.partition(key).orElseThrow()));
    }

    private static void checkServedByTheLiving(MetadataImage image) {
        image.forEachPartition((key, state) -> {
            boolean served = state.hasSufficientIsr()
                    && state.isr().contains(state.leader())
                    && state.isr().stream().allMatch(image.brokers()::isLive);
            if (!served) throw new AssertionError(key + " was left as " + state);
        });
    }
}
