package io.millrace.coordinator.balance;

import static io.millrace.coordinator.balance.BalancedCluster.DEFAULTS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.ReplicaFault;
import io.millrace.coordinator.metadata.record.ReplicaFaults;
import io.millrace.coordinator.metadata.record.ReplicaLoad;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BalancerTest {
    private static final long GIB = 1L << 30;
    private static final long MIB = 1L << 20;

    private BalancedCluster cluster = new BalancedCluster(DEFAULTS, "a");

    @Test
    void aNewBrokerTakesItsShareOfEachTopicAndNothingElseMoves() {
        cluster.join("a", 2, 3);
        Topic orders = cluster.createTopic("orders", 12, 3);
        cluster.createTopic("clicks", 48, 3);
        cluster.join("a", 4);
        cluster.settle();

        assertThat(each(4, cluster::replicasOn)).containsOnly(45L);
        assertThat(each(4, cluster::leadersOn)).containsOnly(15L);
        assertThat(cluster.replicasCopied).isEqualTo(45);
        assertThat(cluster.states(orders).filter(state -> state.replicas().contains(4)))
                .hasSize(9);
    }

    @Test
    void anEvenClusterIsLeftAlone() {
        cluster.join("a", 2, 3, 4, 5);
        cluster.createTopic("orders", 31, 3);
        cluster.settle();

        assertThat(cluster.replicasCopied).isLessThanOrEqualTo(1);
        assertThat(cluster.elections).isLessThanOrEqualTo(1);
    }

    @Test
    void oneBrokerGrowsToThree() {
        cluster.createTopic("__consumer_offsets", 50, 1);
        Topic orders = cluster.createTopic("orders", 12, 1);
        cluster.join("a", 2, 3);
        cluster.settle();

        assertThat(each(3, cluster::replicasOn)).allMatch(count -> 53 <= count && count <= 55);
        assertThat(each(3, cluster::leadersOn)).allMatch(count -> 20 <= count && count <= 21);
        assertThat(cluster.states(orders).map(PartitionState::leader)).contains(1, 2, 3);
    }

    @Test
    void nothingMovesWhileTheInternalTopicsAreStillSpreading() {
        cluster.createTopic("__consumer_offsets", 50, 1);
        cluster.createTopic("orders", 12, 1);
        cluster.stalled.add(2);
        cluster.join("a", 2, 3);
        cluster.settle();

        assertThat(cluster.image().reassignments()).isEmpty();
        assertThat(cluster.replicasOn(3)).isZero();
    }

    @Test
    void racksStayApartThoughCountsThenDiffer() {
        cluster.join("b", 2);
        cluster.join("c", 3);
        cluster.createTopic("orders", 24, 3);
        cluster.join("a", 4);
        cluster.settle();

        assertThat(each(4, cluster::replicasOn)).containsExactly(12L, 24L, 24L, 12L);
        assertThat(cluster.replicasCopied).isEqualTo(12);
    }

    @Test
    void aBrokerThatKeepsRestartingGetsNothing() {
        cluster.createTopic("orders", 12, 1);
        for (int restart = 0; restart < 10; restart++) {
            cluster.join("a", 2);
            cluster.scenario.time.advance(Duration.ofSeconds(8));
            cluster.scenario.loseLeases(2);
        }

        assertThat(cluster.replicasCopied).isZero();
    }

    @Test
    void aBrokerThatIsDownKeepsItsReplicasAndGetsItsLeadersBack() {
        cluster.join("a", 2, 3, 4);
        Topic orders = cluster.createTopic("orders", 24, 3);
        cluster.settle();
        List<Integer> leaders =
                cluster.states(orders).map(PartitionState::leader).toList();
        cluster.replicasCopied = 0;

        cluster.scenario.loseLeases(2);
        cluster.settle();
        cluster.join("a", 2);
        cluster.settle();

        assertThat(cluster.states(orders).map(PartitionState::leader)).containsExactlyElementsOf(leaders);
        assertThat(cluster.replicasCopied).isZero();
    }

    @Test
    void onlySoManyMovesRunAtOnceAndThoseToABrokerThatDiesAreCalledOff() {
        cluster.createTopic("orders", 100, 1);
        cluster.stalled.add(2);
        cluster.join("a", 2);
        cluster.settle();
        assertThat(cluster.image().reassignments()).hasSize(DEFAULTS.maxIncomingMoves());

        cluster.scenario.loseLeases(2);
        cluster.settle();
        assertThat(cluster.image().reassignments()).isEmpty();
        assertThat(cluster.replicasOn(2)).isZero();
    }

    @Test
    void aBrokerWithNoRoomIsNotTriedAgainAtOnce() {
        cluster.createTopic("orders", 2, 1);
        cluster.stalled.add(2);
        cluster.join("a", 2);
        cluster.settle();
        TopicIdPartition moving =
                cluster.image().reassignments().keySet().iterator().next();

        cluster.scenario.write(update -> update.putFaults(
                moving,
                ReplicaFaults.NONE.with(new ReplicaFault(2, ReplicaFault.Kind.UNWRITABLE)),
                cluster.image().partition(moving).orElseThrow()));
        cluster.settle();
        assertThat(cluster.replicasOn(2)).isZero();
        assertThat(cluster.image().faults(moving).isEmpty()).isTrue();

        cluster.scenario.time.advance(Duration.ofMinutes(10));
        assertThat(cluster.replicasOn(2)).isEqualTo(1);
    }

    @Test
    void nothingIsPlannedUntilTheControllerHasFinishedWriting() {
        drainWhileTheControllerIsBusy();
        cluster.scenario.time.advance(Duration.ofSeconds(20));
        assertThat(cluster.image().reassignments()).isEmpty();

        cluster.controllerIsBusy = false;
        cluster.scenario.time.advance(Duration.ofSeconds(1));
        assertThat(cluster.image().reassignments()).isNotEmpty();
    }

    @Test
    void aControllerThatNeverFinishesWritingOnlyDelaysADrain() {
        drainWhileTheControllerIsBusy();
        cluster.settle();

        assertThat(cluster.replicasOn(2)).isZero();
    }

    @Test
    void aPinnedTopicStaysUntilItIsUnpinned() {
        Topic orders = cluster.createTopic("orders", 8, 1);
        cluster.scenario.write(update -> update.pin(orders));
        cluster.join("a", 2);
        cluster.settle();
        assertThat(cluster.replicasOn(2)).isZero();

        cluster.scenario.write(update -> update.unpin(orders));
        cluster.settle();
        assertThat(cluster.replicasOn(2)).isEqualTo(4);
    }

    @Test
    void drainingMovesEvenPinnedTopicsWithTheBalancerOff() {
        cluster = new BalancedCluster(
                new BalancerSettings(false, DEFAULTS.interval(), 4, false, DEFAULTS.leaderDelay()), "a");
        cluster.join("a", 2, 3);
        Topic orders = cluster.createTopic("orders", 30, 2);
        cluster.scenario.write(update -> update.pin(orders));
        cluster.createTopic("clicks", 30, 2);
        cluster.join("a", 4);
        cluster.settle();
        assertThat(cluster.replicasCopied).isZero();

        cluster.scenario.write(update -> update.drain(3));
        cluster.settle();
        assertThat(each(4, cluster::replicasOn)).containsExactly(40L, 40L, 0L, 40L);
    }

    @Test
    void aDeadBrokersReplicasAreMadeAgainInItsRack() {
        cluster.join("b", 2);
        cluster.join("c", 3, 4);
        cluster.join("a", 5);
        Topic orders = cluster.createTopic("orders", 20, 3);
        cluster.scenario.loseLeases(3);
        cluster.scenario.write(update -> update.drain(3));
        cluster.settle();

        assertThat(cluster.replicasOn(3)).isZero();
        assertThat(cluster.replicasOn(4)).isEqualTo(20);
        assertThat(cluster.states(orders)).allMatch(state -> state.isr().size() == 3);
    }

    @Test
    void anInternalTopicShrinksWithTheCluster() {
        cluster.join("a", 2, 3);
        Topic offsets = cluster.createTopic("__consumer_offsets", 6, 3);
        cluster.scenario.write(update -> update.drain(3));
        cluster.settle();

        assertThat(cluster.states(offsets)).allMatch(state -> state.replicas().size() == 2 && state.minIsr() == 1);
        assertThat(cluster.replicasOn(3)).isZero();
    }

    @Test
    void heavyPartitionsOnOneBrokerAreSwappedForLightOnes() {
        cluster.join("a", 2, 3);
        cluster.createTopic("orders", 60, 1);
        // Every third is on broker 1: the first six of those are large, and the next six busy.
        cluster.loads = key -> key.partition() % 3 != 0 || key.partition() >= 36
                ? new ReplicaLoad(MIB, 1000)
                : key.partition() < 18 ? new ReplicaLoad(10 * GIB, 1000) : new ReplicaLoad(MIB, 10 * MIB);
        cluster.settle();

        assertThat(each(3, nodeId -> cluster.loadOn(nodeId).diskBytes() / (10 * GIB)))
                .containsOnly(2L);
        assertThat(each(3, nodeId -> cluster.loadOn(nodeId).bytesPerSecond() / (10 * MIB)))
                .containsOnly(2L);
        assertThat(each(3, cluster::replicasOn)).containsOnly(20L);
        assertThat(cluster.replicasCopied).isLessThanOrEqualTo(16);
    }

    @Test
    void oneHotPartitionIsNotPassedAround() {
        cluster.join("a", 2, 3);
        cluster.createTopic("orders", 9, 1);
        cluster.loads =
                key -> key.partition() == 0 ? new ReplicaLoad(100 * GIB, 100 * MIB) : new ReplicaLoad(MIB, 1000);
        cluster.settle();

        assertThat(cluster.replicasCopied).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void anyClusterComesToRestAndStaysThere(int seed) {
        var random = new Random(seed);
        int racks = random.nextInt(1, 4);
        cluster.loads = key -> {
            var own = new Random(key.hashCode() * 7919L);
            own.nextInt();
            return new ReplicaLoad(
                    (long) (GIB * Math.exp(own.nextDouble(4))), (long) (MIB * Math.exp(own.nextDouble(4))));
        };
        for (int nodeId = 2; nodeId <= 7; nodeId++) {
            cluster.join("abc".substring(nodeId % racks, nodeId % racks + 1), nodeId);
            cluster.createTopic("topic-" + nodeId, random.nextInt(1, 20), random.nextInt(1, Math.min(nodeId, 3) + 1));
        }
        cluster.settle();
        long revision = cluster.image().revision();
        // Past the rest that a swapped partition is given, and then far enough for any second thoughts to end.
        for (int hour = 0; hour < 4; hour++) {
            revision = cluster.image().revision();
            cluster.scenario.time.advance(Duration.ofMinutes(61));
            cluster.settle();
        }

        assertThat(cluster.image().revision()).isEqualTo(revision);
    }

    private void drainWhileTheControllerIsBusy() {
        cluster.join("a", 2);
        cluster.createTopic("orders", 8, 1);
        cluster.settle();
        cluster.controllerIsBusy = true;
        cluster.scenario.write(update -> update.drain(2));
    }

    private static List<Long> each(int brokers, IntToLongFunction figure) {
        return IntStream.rangeClosed(1, brokers).mapToObj(figure::applyAsLong).toList();
    }
}
