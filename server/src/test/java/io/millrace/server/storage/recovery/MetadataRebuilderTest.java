package io.millrace.server.storage.recovery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.coordinator.controller.Elections;
import io.millrace.coordinator.metadata.MetadataSnapshot;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.SnapshotInstaller;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.SeenRevisions;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.LogReport;
import io.millrace.coordinator.metadata.record.Logout;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Reassignment;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.CommitOutcome;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.coordinator.store.memory.KeySpace;
import io.millrace.log.model.LogId;
import java.io.IOException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MetadataRebuilderTest {
    private static final Topic ORDERS = topic(1, "orders");
    private static final TopicIdPartition FIRST = new TopicIdPartition(ORDERS.id(), 0);

    private final Store lost = new Store();
    private final RecoveryInputs inputs = new RecoveryInputs();

    @BeforeEach
    void createCluster() {
        lost.write(update -> update.putClusterId("c")
                .putTopic(ORDERS)
                .putNextProducerId(30_000)
                .admit(incarnation(1)));
    }

    @Test
    void noLeaderIsElectedUntilEveryDiskHasReported() throws IOException {
        for (int nodeId : List.of(1, 2, 3)) survey(nodeId, lost.image(), ORDERS);

        PartitionState state = rebuild()
                .partition(FIRST)
                .orElseThrow()
                .withReport(new LogReport(1, 0, 10))
                .withReport(new LogReport(2, 0, 10));

        assertThat(Elections.clean(state, id -> id != 3)).isEmpty();
        assertThat(Elections.clean(state.withReport(new LogReport(3, 1, 11)), id -> true)
                        .orElseThrow()
                        .leader())
                .isEqualTo(3);
    }

    @Test
    void aBlocksRecordRaisesTheEpochAndIsNotKept() throws IOException {
        lost.write(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
        int epoch = 3 * MetadataRebuilder.EPOCH_LEAP;
        var record =
                new PartitionRecord(PartitionState.initial(List.of(1, 2, 3), 2).withEpochAtLeast(epoch), 1);
        var block = new StoreTransaction.Put(
                Keys.block(FIRST),
                PartitionBlock.of(position -> position == 0 ? record : null).encode());
        assertThat(lost.commit(new StoreTransaction(List.of(), List.of(block)))).isCompleted();
        for (int nodeId : List.of(1, 2, 3)) survey(nodeId, lost.image(), ORDERS);

        MetadataImage image = rebuild();

        assertThat(image.partition(ORDERS, 0).hasLeader()).isFalse();
        assertThat(image.partition(ORDERS, 0).leaderEpoch()).isGreaterThan(epoch);
    }

    @Test
    void fewerLostDisksThanTheMinimumAreNotWaitedFor() throws IOException {
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image(), ORDERS);

        PartitionState state = rebuild(1).partition(FIRST).orElseThrow();

        assertThat(state.replicas()).containsExactly(1, 2, 3);
        assertThat(state.lastSufficientIsr()).containsExactly(2, 3);
    }

    @Test
    void anAbsentBrokerIsWaitedForOnceASurveyedOneLacksTheLogToo() throws IOException {
        survey(2, lost.image());
        survey(3, lost.image(), ORDERS);

        assertThat(rebuild(1).partition(FIRST).orElseThrow().lastSufficientIsr())
                .containsExactly(1, 2, 3);
    }

    @Test
    void anAbsentBrokerIsWaitedForIfItAloneWasInSync() throws IOException {
        lost.write(update -> update.putPartition(
                FIRST,
                PartitionState.initial(List.of(1, 2, 3), 1)
                        .withIsr(id -> id == 1)
                        .withMinIsr(2)));
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image(), ORDERS);

        assertThat(rebuild(1).partition(FIRST).orElseThrow().lastSufficientIsr())
                .contains(1);
    }

    @Test
    void aReplicaThatMovedSinceTheBackupIsFoundWhereItIs() throws IOException {
        inputs.addBackup(lost.image());
        surveyWithoutCopy(1, 50);
        for (int nodeId : List.of(2, 3, 4)) surveyWithoutCopy(nodeId, 50, ORDERS);

        assertThat(rebuild().partition(FIRST).orElseThrow().replicas()).containsExactly(2, 3, 4);
    }

    @Test
    void aStaleBackupsRetentionAndAdmissionsAreNotApplied() throws IOException {
        inputs.addBackup(lost.image());
        for (int nodeId : List.of(2, 3)) surveyWithoutCopy(nodeId, 50, ORDERS);

        MetadataImage image = rebuild(1);

        assertThat(image.topic("orders").orElseThrow().configs())
                .containsEntry("retention.ms", "-1")
                .containsEntry("segment.ms", "7");
        assertThat(image.brokers().admitted()).isEmpty();
    }

    @Test
    void aTopicMadeAgainSinceTheBackupBeatsItsPredecessorOnADiskThatWasAway() throws IOException {
        Topic successor = topic(2, "orders");
        inputs.addBackup(lost.image());
        surveyWithoutCopy(1, 40, ORDERS);
        for (int nodeId : List.of(2, 3)) surveyWithoutCopy(nodeId, 50, successor);

        assertThat(rebuild().topics()).extracting(Topic::id).containsExactly(successor.id());
    }

    @Test
    void aDeletedTopicStaysDeletedAndNoDeletionIsOrdered() throws IOException {
        survey(1, lost.image(), ORDERS);
        lost.write(update -> update.deleteTopic(ORDERS));
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image());

        MetadataImage image = rebuild();

        assertThat(image.topics()).isEmpty();
        assertThat(image.deletions()).isEmpty();
    }

    @Test
    void aMoveThatWasUnderWayIsDroppedAndRemovesNothing() throws IOException {
        var move = new Reassignment(List.of(1, 2, 3), List.of(2, 3), Reassignment.Cause.OPERATOR);
        lost.write(update -> update.putReassignment(FIRST, move));
        inputs.addBackup(lost.image());
        for (int nodeId : List.of(1, 2, 3)) surveyWithoutCopy(nodeId, 50, ORDERS);
        assertThat(rebuild().reassignments()).isEmpty();

        lost.write(update -> update.endReassignment(FIRST, PartitionState.initial(move.target(), 1)));
        assertThat(lost.image().replicaRemovals()).isNotEmpty();
        inputs.addBackup(lost.image());
        assertThat(rebuild().replicaRemovals()).isEmpty();
        assertThat(rebuild().partition(FIRST).orElseThrow().lastSufficientIsr()).contains(1);
    }

    @Test
    void aCopyLeftOnABrokerThatWasAwayDoesNotBecomeAReplicaAgain() throws IOException {
        moveOffBroker1WhileItIsAway();
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image(), ORDERS);

        MetadataImage image = rebuild();

        assertThat(image.partition(FIRST).orElseThrow().replicas()).containsExactly(2, 3);
        assertThat(image.replicaRemoval(FIRST).orElseThrow().holders()).containsExactly(1);
    }

    @Test
    void aLeftCopyIsRemovedBeforeItsBrokerTakesThePartitionBack() throws IOException {
        moveOffBroker1WhileItIsAway();
        lost.write(update -> update.putPartition(
                FIRST, lost.image().partition(FIRST).orElseThrow().withReplica(1)));
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image(), ORDERS);

        MetadataImage image = rebuild();

        assertThat(image.partition(FIRST).orElseThrow().replicas()).containsExactly(2, 3, 1);
        assertThat(image.partition(FIRST).orElseThrow().dependsOn(1)).isFalse();
        assertThat(image.replicaRemoval(FIRST).orElseThrow().holders()).containsExactly(1);
    }

    @Test
    void aLeftCopyIsKeptIfNoOtherIsInSight() throws IOException {
        moveOffBroker1WhileItIsAway();
        inputs.addBackup(lost.image());

        MetadataImage image = rebuild(2, 3);

        assertThat(image.partition(FIRST).orElseThrow().replicas()).contains(1);
        assertThat(image.replicaRemovals()).isEmpty();
    }

    @Test
    void aLeftCopyDoesNotBringADeletedTopicBack() throws IOException {
        moveOffBroker1WhileItIsAway();
        lost.write(update -> update.deleteTopic(ORDERS));
        for (int nodeId : List.of(2, 3)) {
            lost.write(update ->
                    update.confirmDeletion(lost.image().deletion(ORDERS.id()).orElseThrow(), nodeId));
        }
        for (int nodeId : List.of(2, 3)) survey(nodeId, lost.image());

        assertThat(rebuild().topics()).isEmpty();
    }

    @Test
    void aSecondRecoveryFromTheSameOldBackupUsesNoNumberOfTheFirst() throws IOException {
        inputs.addBackup(lost.image());
        MetadataImage first = rebuild(1, 2, 3);
        inputs.add(new Survey(
                "c",
                1,
                first.generation().number(),
                first.position(),
                0,
                logsOf(ORDERS),
                Optional.empty(),
                SeenRevisions.NONE));

        MetadataImage second = rebuild(2, 3);

        assertThat(second.position()).isGreaterThan(first.position() + 1_000_000_000_000L);
        assertThat(second.nextProducerId()).isGreaterThan(first.nextProducerId() + 1_000_000_000_000L);
        assertThat(second.partition(FIRST).orElseThrow().leaderEpoch())
                .isGreaterThan(first.partition(FIRST).orElseThrow().leaderEpoch() + 900_000);
    }

    @Test
    void brokerEpochsCountFromTheEra() throws IOException {
        survey(1, lost.image(), ORDERS);
        var store = new Store();
        SnapshotInstaller.begin(store, MetadataImage.EMPTY, plan(2, 3)).finish();

        store.write(update -> update.register(incarnation(1), BrokerRegistration.Intent.SERVING, 1));

        assertThat(store.image().brokers().registration(1).orElseThrow().epoch())
                .isEqualTo((1L << 40) + store.image().revision());
    }

    @Test
    void anInstallationCutShortAfterAnyWriteIsRefusedByBrokersAndCanBeRepeated() throws IOException {
        lost.write(update -> update.putTopic(ORDERS.withMorePartitions(Collections.nCopies(300, List.of(1)))));
        survey(1, lost.image(), ORDERS);
        MetadataSnapshot snapshot = plan(2, 3);
        var uncut = new Store();
        uncut.keys = lost.keys;
        SnapshotInstaller.begin(uncut, uncut.image(), snapshot).finish();

        for (int writes = 1; writes < uncut.writes; writes++) {
            var store = new Store();
            store.keys = lost.keys;
            store.failingWrite = writes;
            assertThatThrownBy(() -> SnapshotInstaller.begin(store, store.image(), snapshot)
                            .finish())
                    .hasMessageContaining("again");
            assertThatThrownBy(store.image()::clusterId).hasMessageContaining("only partly written");

            SnapshotInstaller.begin(store, store.image(), snapshot).finish();
            assertThat(store.image().durableEntries())
                    .usingRecursiveFieldByFieldElementComparatorOnFields("key", "value")
                    .isEqualTo(uncut.image().durableEntries());
        }
    }

    @Test
    void anOvertakenInstallationCannotFinish() throws IOException {
        survey(1, lost.image(), ORDERS);
        SnapshotInstaller overtaken = SnapshotInstaller.begin(lost, lost.image(), plan(2, 3));
        SnapshotInstaller.begin(lost, lost.image(), plan(2, 3));

        assertThatThrownBy(overtaken::finish).hasMessageContaining("Another command");
    }

    static Incarnation incarnation(int nodeId) {
        return new Incarnation(nodeId, new UUID(0, nodeId), null, List.of(new UUID(1, nodeId)), List.of(), null);
    }

    @Test
    void aRestoreDoesNotUndoACutOver() throws IOException {
        var link = new Link(
                "old", new UUID(1, 1), List.of("k:1"), "k", new Link.Scope(".*", "", ".*", true, true), null, false);
        var linked = new LinkedTopic("old", link.id(), Uuid.ZERO_UUID, 1000, 0, 0);
        lost.write(update -> update.putLink(link).putLinkedTopic(ORDERS, linked));
        inputs.addBackup(lost.image());
        lost.write(update -> update.deleteLink(link).putLinkedTopic(ORDERS, linked.cutOverAt(5)));
        for (int nodeId : List.of(1, 2, 3)) survey(nodeId, lost.image(), ORDERS);

        MetadataImage image = restored();

        assertThat(image.links().all()).isEmpty();
        assertThat(image.links().of(ORDERS.id())).contains(linked.cutOverAt(5));
    }

    @Test
    void aRestoreDoesNotUndoALogout() throws IOException {
        inputs.addBackup(lost.image());
        lost.write(update -> update.putLogout(new Logout("session", "ada", Long.MAX_VALUE)));
        for (int nodeId : List.of(1, 2, 3)) survey(nodeId, lost.image(), ORDERS);

        assertThat(restored().isLoggedOut("session")).isTrue();
    }

    private MetadataImage restored() throws IOException {
        var store = new Store();
        MetadataSnapshot snapshot = MetadataRebuilder.of(
                        inputs, MetadataRebuilder.Settings.BACKUP, Set.of(), MetadataImage.EMPTY, UUID.randomUUID())
                .snapshot();
        SnapshotInstaller.begin(store, MetadataImage.EMPTY, snapshot).finish();
        return store.image();
    }

    private void moveOffBroker1WhileItIsAway() throws IOException {
        survey(1, lost.image(), ORDERS);
        lost.write(update -> update.endReassignment(FIRST, PartitionState.initial(List.of(2, 3), 2)));
    }

    private void survey(int nodeId, MetadataImage copy, Topic... held) throws IOException {
        inputs.add(new Survey("c", nodeId, 0, copy.position(), 0, logsOf(held), Optional.of(copy), SeenRevisions.NONE));
    }

    private void surveyWithoutCopy(int nodeId, long position, Topic... held) throws IOException {
        inputs.add(new Survey("c", nodeId, 0, position, 0, logsOf(held), Optional.empty(), SeenRevisions.NONE));
    }

    private MetadataSnapshot plan(Integer... absent) {
        return MetadataRebuilder.of(
                        inputs,
                        MetadataRebuilder.Settings.NEWEST,
                        Set.of(absent),
                        MetadataImage.EMPTY,
                        UUID.randomUUID())
                .snapshot();
    }

    private MetadataImage rebuild(Integer... absent) throws IOException {
        var store = new Store();
        SnapshotInstaller.begin(store, MetadataImage.EMPTY, plan(absent)).finish();
        return store.image();
    }

    private static List<LogId> logsOf(Topic... topics) {
        return Stream.of(topics)
                .map(topic -> new LogId(new UUID(7, topic.id().getLeastSignificantBits()), topic.name(), 0))
                .toList();
    }

    private static Topic topic(long id, String name) {
        return new Topic(
                new Uuid(7, id), name, List.of(List.of(1, 2, 3)), Map.of("retention.ms", "5", "segment.ms", "7"), 2);
    }

    /** Answers at once, and can lose one write. */
    private static final class Store implements MetadataStore {
        KeySpace keys = KeySpace.empty(0);
        int writes;
        int failingWrite = -1;

        MetadataImage image() {
            return MetadataImage.of(keys.revision(), keys.entries());
        }

        void write(UnaryOperator<MetadataUpdate> change) {
            assertThat(commit(change.apply(new MetadataUpdate(image())).transaction())
                            .join())
                    .isInstanceOf(CommitOutcome.Committed.class);
        }

        @Override
        public CompletableFuture<CommitOutcome> commit(StoreTransaction transaction) {
            transaction.checkWellFormed();
            if (writes++ == failingWrite) return CompletableFuture.failedFuture(new IOException("no answer"));
            if (!keys.satisfies(transaction.guards()))
                return CompletableFuture.completedFuture(new CommitOutcome.Rejected());
            keys = keys.with(keys.changesFor(transaction.writes(), lease -> true));
            return CompletableFuture.completedFuture(new CommitOutcome.Committed(keys.revision()));
        }

        @Override
        public void follow(Follower follower) {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<Long> grantLease(Duration timeToLive) {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<Boolean> renewLease(long leaseId) {
            throw new UnsupportedOperationException();
        }

        @Override
        public CompletableFuture<Void> revokeLease(long leaseId) {
            throw new UnsupportedOperationException();
        }

        @Override
        public void close() {}
    }
}
