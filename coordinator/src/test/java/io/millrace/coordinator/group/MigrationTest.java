package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.ORDERS;
import static org.apache.kafka.common.protocol.Errors.GROUP_ID_NOT_FOUND;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.apache.kafka.common.protocol.Errors.REBALANCE_IN_PROGRESS;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.model.ConsumerSettings;
import io.millrace.coordinator.group.model.ConsumerSettings.MigrationPolicy;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.record.GroupRecord;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

@SuppressWarnings("FutureReturnValueIgnored") // a story reads only the replies that it is about
class MigrationTest {
    private static final Set<Integer> ALL = Set.of(0, 1, 2, 3);

    private Scenario group = new Scenario();

    @Test
    void aClassicMemberHandsOverHalfAndKeepsWorkingOnTheRest() {
        var old = loneClassicConsumer(null);
        var recent = new ConsumerClient(group, "recent");
        recent.beat();
        group.compactAndFailOver();
        assertThat(recent.partitions()).isEmpty();
        assertThat(group.commit(old.committer(), ORDERS, 3, 1)).isEqualTo(NONE);

        assertThat(old.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(rejoin(old, ALL)).containsExactly(0, 1);
        recent.beat();
        assertThat(recent.partitions()).isEmpty();
        assertThat(rejoin(old, Set.of(0, 1))).containsExactly(0, 1);
        recent.beat();
        assertThat(recent.partitions()).containsExactly(2, 3);
        assertThat(old.heartbeat()).isEqualTo(NONE);
        assertThat(group.state()).isEqualTo("consumer Stable");
    }

    @Test
    void theGroupTurnsClassicWhenItsLastNewMemberGoesAndRebalancesEvenAfterAFailover() {
        var recent = new ConsumerClient(group, "recent");
        recent.beat();
        var old = classicConsumer();
        rejoin(old, Set.of());
        ConsumerClient.settle(recent);
        assertThat(old.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(rejoin(old, Set.of())).hasSize(2);

        recent.leave();
        assertThat(group.survivingRecords()).singleElement().isInstanceOf(GroupRecord.Classic.class);
        group.failOver();
        assertThat(group.state()).isEqualTo("classic PreparingRebalance");
        assertThat(group.commit(old.committer(), ORDERS, 3, 1)).isEqualTo(NONE);
        assertThat(group.answer(old.join()).leader()).isEqualTo(old.id);
    }

    @Test
    void whatAClassicMemberIsStillGivingUpIsNotHandedOnByAnUpgrade() {
        var old = loneClassicConsumer(null);
        old.protocols = ConsumerBytes.subscription(ALL);
        old.join();
        old.sync(Map.of(old.id, ConsumerBytes.assignment(Set.of(0, 1), null)));

        var recent = new ConsumerClient(group, "recent");
        recent.beat();
        assertThat(recent.partitions()).isEmpty();
        rejoin(old, Set.of(0, 1));
        recent.beat();
        assertThat(recent.partitions()).containsExactly(2, 3);
    }

    @Test
    void aClassicMemberIsGivenNoTopicThatItMayNotDescribe() {
        var recent = new ConsumerClient(group, "recent");
        recent.topics = List.of();
        recent.beat();
        var old = classicConsumer();
        old.describable = name -> false;
        assertThat(rejoin(old, Set.of())).isEmpty();
        assertThat(old.heartbeat()).isEqualTo(NONE);

        old.describable = ORDERS::equals;
        assertThat(rejoin(old, Set.of())).hasSize(4);
    }

    @Test
    void aStaticMemberChangesProtocolInOneRestart() {
        var old = classicConsumer().asInstance("i");
        old.join();
        old.sync(Map.of(old.id, ConsumerBytes.assignment(ALL, null)));

        var recent = new ConsumerClient(group, "recent").asInstance("i");
        assertThat(recent.beat()).isEqualTo(NONE);
        assertThat(recent.partitions()).hasSize(4);
        assertThat(old.heartbeat()).isEqualTo(Errors.FENCED_INSTANCE_ID);

        recent.leave();
        classicConsumer().asInstance("i").join();
        assertThat(group.state()).startsWith("classic");
    }

    @Test
    void anEmptyGroupTakesEitherProtocolWhateverThePolicyAndKeepsItsOffsets() {
        policy(MigrationPolicy.DISABLED);
        var old = loneClassicConsumer(null);
        group.commit(old.committer(), ORDERS, 0, 5);
        var recent = new ConsumerClient(group, "recent");
        assertThat(recent.beat()).isEqualTo(GROUP_ID_NOT_FOUND);

        old.leave();
        assertThat(recent.beat()).isEqualTo(NONE);
        recent.leave();
        loneClassicConsumer(null);
        group.compactAndFailOver();
        assertThat(group.state()).isEqualTo("classic Stable");
        assertThat(group.committed(ORDERS, 0)).isEqualTo(5);
    }

    @Test
    void withoutDowngradeTheBrokerGoesOnAssigningForClassicMembers() {
        policy(MigrationPolicy.UPGRADE);
        var old = loneClassicConsumer(null);
        var recent = new ConsumerClient(group, "recent");
        recent.beat();
        recent.leave();
        assertThat(rejoin(old, ALL)).hasSize(4);

        group.addPartitions(ORDERS, 1);
        assertThat(old.heartbeat()).isEqualTo(REBALANCE_IN_PROGRESS);
        assertThat(rejoin(old, ALL)).hasSize(5);
        assertThat(group.state()).isEqualTo("consumer Stable");
    }

    @Test
    void anAssignorWithDataOfItsOwnIsLeftInPeace() {
        var streams = loneClassicConsumer(ByteBuffer.allocate(1));
        assertThat(new ConsumerClient(group, "recent").beat()).isEqualTo(GROUP_ID_NOT_FOUND);
        assertThat(streams.heartbeat()).isEqualTo(NONE);
    }

    @Test
    void whatIsNotAConsumerIsKeptApartFromConsumers() {
        var worker = new ClassicClient(group, "worker");
        ClassicClient.stabilize(worker);
        var recent = new ConsumerClient(group, "recent");
        assertThat(recent.beat()).isEqualTo(GROUP_ID_NOT_FOUND);

        worker.leave();
        recent.beat();
        var garbled = new ClassicClient(group, "garbled");
        garbled.protocolType = "consumer";
        assertThat(garbled.joinError()).isEqualTo(Errors.INCONSISTENT_GROUP_PROTOCOL);
    }

    private void policy(MigrationPolicy policy) {
        var defaults = Scenario.SETTINGS;
        var consumer = new ConsumerSettings(45_000, 5_000, 1_000, 10, List.of("uniform"), policy);
        group = new Scenario(new GroupSettings(
                10,
                10_000,
                Long.MAX_VALUE,
                defaults.classic(),
                consumer,
                defaults.share(),
                defaults.streams(),
                defaults.offsets()));
    }

    private ClassicClient classicConsumer() {
        var member = new ClassicClient(group, "old");
        member.protocolType = "consumer";
        member.protocols = ConsumerBytes.subscription(Set.of());
        return member;
    }

    private ClassicClient loneClassicConsumer(ByteBuffer userData) {
        var member = classicConsumer();
        member.join();
        member.sync(Map.of(member.id, ConsumerBytes.assignment(ALL, userData)));
        return member;
    }

    private Set<Integer> rejoin(ClassicClient member, Set<Integer> owned) {
        member.protocols = ConsumerBytes.subscription(owned);
        assertThat(member.joinError()).isEqualTo(NONE);
        return ConsumerBytes.assigned(group.answer(member.sync(Map.of())).assignment());
    }
}
