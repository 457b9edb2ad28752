package io.millrace.coordinator.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.MetadataScenario;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.MetadataImageBuilder;
import io.millrace.coordinator.metadata.image.SeenRevisions;
import io.millrace.coordinator.metadata.record.BrokerRegistration.Intent;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.PartitionBlock;
import io.millrace.coordinator.metadata.record.PartitionRecord;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Broker 0 is the controller. A topic of two and a half blocks is on brokers 1, 2 and 3. */
class PartitionBlocksTest {
    private static final int PARTITIONS = 300;

    private final MetadataScenario cluster = new MetadataScenario();
    private final List<MetadataDelta> deltas = new ArrayList<>();
    private Controller controller;
    private Topic topic;

    @BeforeEach
    void startWithoutTheFeature() {
        Incarnation self = cluster.incarnation(0, null);
        controller = new Controller(self, cluster.metadata, new ThreeCopiesPolicy(), cluster.time);
        cluster.metadata.subscribe(controller::onImage);
        cluster.metadata.subscribe(deltas::add);
        start(self);
        cluster.write(update ->
                update.claimController(cluster.image().brokers().registration(0).orElseThrow()));
        for (int nodeId = 1; nodeId <= 4; nodeId++) start(cluster.incarnation(nodeId, null));
        topic = cluster.createTopic("orders", Collections.nCopies(PARTITIONS, List.of(1, 2, 3)), 2);
    }

    @Test
    void recordsFromBeforeTheFeatureStayAndAreThenOverriddenByBlocks() {
        cluster.loseLeases(1);
        assertThat(keys(Keys.PARTITION_BLOCKS)).isEmpty();
        assertThat(keys(Keys.PARTITIONS))
                .hasSize(PARTITIONS)
                .allMatch(entry -> entry.value().get(0) == 1);
        List<PartitionState> before = states(cluster.image());

        raiseFeatures();
        assertThat(states(cluster.image())).isEqualTo(before);
        assertThat(cluster.image().topic("orders")).contains(topic);

        deltas.clear();
        cluster.loseLeases(2);
        assertThat(states(cluster.image())).allMatch(state -> state.leader() == 3 && state.leaderEpoch() == 2);
        assertThat(deltas.stream().flatMap(delta -> delta.changes().stream())).hasSize(1 + 3);
        assertThat(states(MetadataImage.of(
                        cluster.image().revision(), cluster.image().durableEntries())))
                .isEqualTo(states(cluster.image()));
    }

    /** An earlier release could store a topic that filled a transaction by itself. */
    @Test
    void aTopicThatIsTooLargeToWriteAgainGoesWithoutBlocksAndHoldsUpNoOther() {
        var small = new Topic(new Uuid(8, 8), "huge", Collections.nCopies(8192, List.of(4)), Map.of(), 1);
        String key = Keys.TOPICS + small.name();
        int padding =
                StoreTransaction.MAX_BYTES - 2 * key.length() - small.encode().remaining() - 10;
        Topic huge = small.withConfigs(Map.of("a", "x".repeat(padding)));
        var creation = new StoreTransaction(
                List.of(cluster.image().unchanged(key)), List.of(new StoreTransaction.Put(key, huge.encode())));
        cluster.result(cluster.metadata.update(image -> new UpdateResult<>(creation, true)));

        raiseFeatures();

        assertThat(cluster.image().topic("huge")).isPresent();
        assertThat(cluster.image().takesBlocks(huge)).isFalse();
        assertThat(controller.isIdle()).isTrue();
    }

    @Test
    void aBlockChangesOnlyThePartitionsThatWereNotWrittenSinceItsPlan() {
        raiseFeatures();
        PartitionState initial = cluster.image().partition(topic, 0);
        var round = new WriteRound(cluster.image(), UnaryOperator.identity());
        round.putPartitions(topic, Map.of(0, initial.ledBy(2), 1, initial.ledBy(2)));
        cluster.write(update -> update.putPartition(key(0), initial.withIsr(id -> id != 2)));

        deltas.clear();
        send(round);

        assertThat(states(cluster.image()).subList(0, 3))
                .containsExactly(initial.withIsr(id -> id != 2), initial.ledBy(2), initial);
        assertThat(deltas.stream().flatMap(delta -> delta.partitions().stream()))
                .containsExactly(key(1));
    }

    @Test
    void aBlockIsNotWrittenOnceOneOfItsLeadersHasGone() {
        raiseFeatures();
        Topic other = cluster.createTopic("other", List.of(List.of(1, 2, 3)), 2);
        var round = new WriteRound(cluster.image(), UnaryOperator.identity());
        round.putPartitions(other, Map.of(0, cluster.image().partition(other, 0).ledBy(4)));
        cluster.loseLeases(4);

        send(round);

        assertThat(keys(Keys.PARTITION_BLOCKS)).isEmpty();
    }

    @Test
    void aFewChangesToAFullBlockGoToTheirOwnKeys() {
        raiseFeatures();
        topic = cluster.createTopic(
                "mixed",
                IntStream.range(0, PartitionBlock.SIZE)
                        .mapToObj(index -> List.of(1, index == 7 ? 4 : 2, 3))
                        .toList(),
                2);
        cluster.loseLeases(1);

        cluster.loseLeases(4);

        assertThat(keys(Keys.PARTITIONS)).extracting(StoreEntry::key).containsExactly(Keys.partition(key(7)));
        assertThat(cluster.image().partition(topic, 7).leader()).isEqualTo(3);
    }

    @Test
    void aLeaderOfAnEarlierReleaseCannotCommitOnceReplacedThoughItsTopicWasJustChanged() {
        cluster.register(cluster.incarnation(5, null), Intent.SERVING);
        topic = cluster.createTopic("earlier", List.of(List.of(5, 2, 3)), 2);
        // What such a leader's check of its leadership, and its upload, are conditional on.
        var late = new StoreTransaction(List.of(cluster.image().unchanged(Keys.partition(key(0)))), List.of());
        cluster.write(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
        cluster.write(update -> update.putTopic(topic.withConfigs(Map.of("retention.ms", "1000"))));

        cluster.loseLeases(5);

        assertThat(cluster.image().partition(topic, 0).leader()).isEqualTo(2);
        assertThat(cluster.image().satisfies(late)).isFalse();
    }

    @Test
    void aBrokerAdmittedSinceTheFeatureIsReplacedInBlocksThoughItHasRestarted() {
        raiseFeatures();
        start(cluster.incarnation(5, null));
        topic = cluster.createTopic("later", List.of(List.of(5, 2, 3)), 2);

        start(cluster.incarnation(5, null));

        assertThat(cluster.image().partition(topic, 0).leader()).isEqualTo(2);
        assertThat(keys(Keys.PARTITIONS)).isEmpty();
    }

    @Test
    void aLostBlockShowsARollbackUnlessItsTopicWasDeleted() {
        raiseFeatures();
        cluster.loseLeases(1);
        MetadataImage image = cluster.image();
        SeenRevisions seen = SeenRevisions.NONE.after(deltas.get(deltas.size() - 1), 2);
        List<StoreChange> lost = List.of(new StoreChange.Removal(Keys.block(key(0))));

        assertThat(seen.undoneIn(MetadataImageBuilder.apply(image, image.revision() + 1, lost)
                        .after()))
                .contains(Keys.block(key(0)));

        cluster.write(update -> update.deleteTopic(topic));
        assertThat(keys(Keys.PARTITION_BLOCKS)).isEmpty();
        assertThat(seen.undoneIn(cluster.image())).isEmpty();
    }

    @Test
    void theStoredFormatsStay() {
        var record = new PartitionRecord(PartitionState.initial(List.of(1), 1), 3);
        String fields = "0202" + "02" + "00" + "0202" + "02" + "00" + "00" + "00" + "06";
        StoreEntry own = entry("02" + fields);
        StoreEntry block = entry("01" + "02" + "02" + fields);

        assertThat(record.encode()).isEqualTo(own.value());
        assertThat(PartitionRecord.decode(own, List.of())).isEqualTo(record);
        assertThat(PartitionBlock.of(position -> position == 1 ? record : null).encode())
                .isEqualTo(block.value());
        assertThat(PartitionBlock.decode(block, position -> List.of()).get(121)).isEqualTo(record);
    }

    private void start(Incarnation broker) {
        cluster.write(update -> update.putSupportedFeatures(broker, FeatureLevels.SUPPORTED));
        cluster.register(broker, Intent.SERVING);
    }

    private void raiseFeatures() {
        cluster.write(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
        assertThat(cluster.image().takesBlocks(topic)).isTrue();
    }

    private void send(WriteRound round) {
        cluster.time.execute(() -> round.settle(cluster.metadata, () -> {}));
        cluster.time.advance(Duration.ofSeconds(1));
    }

    private List<StoreEntry> keys(String kind) {
        return cluster.store.keys().entries().stream()
                .filter(entry -> entry.key().startsWith(kind))
                .toList();
    }

    private List<PartitionState> states(MetadataImage image) {
        return topic.partitionKeys()
                .map(key -> image.partition(key).orElseThrow())
                .toList();
    }

    private TopicIdPartition key(int partition) {
        return new TopicIdPartition(topic.id(), partition);
    }

    private static StoreEntry entry(String hex) {
        return new StoreEntry("key", ByteBuffer.wrap(HexFormat.of().parseHex(hex)), 1, StoreEntry.NO_LEASE);
    }
}
