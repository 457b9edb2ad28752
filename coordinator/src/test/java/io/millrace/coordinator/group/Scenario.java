package io.millrace.coordinator.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.model.Committer;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.GroupType;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.offset.FetchedOffset;
import io.millrace.coordinator.group.offset.OffsetCommit;
import io.millrace.coordinator.group.offset.OffsetFetch;
import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.MetadataImageBuilder;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.InMemoryCoordinatorLog;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;
import org.apache.kafka.common.protocol.Errors;

/** A coordinator with one journal partition, one group, and a topic "orders" of four partitions, on simulated time. */
final class Scenario {
    static final String GROUP = "g";
    static final String ORDERS = "orders";
    static final Committer OUTSIDER = new Committer("", null, -1, Committer.Mode.DIRECT, 9);

    /** The defaults, except that a new group does not wait for more members. */
    static final GroupSettings SETTINGS = withoutInitialDelay(GroupSettings.defaults());

    private static final int NODE_ID = 1;

    final SimulatedTime time = new SimulatedTime();
    final GroupCoordinator coordinator;
    InMemoryCoordinatorLog journal = new InMemoryCoordinatorLog(0, 0);
    MetadataImage image = MetadataImage.EMPTY;

    private final Random random = new Random(1);

    Scenario() {
        this(SETTINGS);
    }

    Scenario(GroupSettings settings) {
        this(settings, GroupCoordinator.TYPES);
    }

    Scenario(GroupSettings settings, List<GroupType> types) {
        coordinator = new GroupCoordinator(NODE_ID, time, () -> image, settings, types, random);
        createTopic(InternalTopic.OFFSETS.topicName(), 1);
        createTopic(ORDERS, 4);
        coordinator.onElected(journal);
        time.settle();
    }

    private static GroupSettings withoutInitialDelay(GroupSettings settings) {
        GroupSettings.Classic classic = settings.classic();
        return new GroupSettings(
                settings.maxGroups(),
                settings.maxMetadataBytes(),
                settings.maxMemoryBytes(),
                new GroupSettings.Classic(
                        classic.minSessionTimeoutMs(), classic.maxSessionTimeoutMs(), 0, classic.maxMembers()),
                settings.consumer(),
                settings.share(),
                StreamsSettings.defaults(),
                settings.offsets());
    }

    void createTopic(String name, int partitions) {
        change(update -> update.putTopic(newTopic(name, partitions)));
    }

    Topic newTopic(String name, int partitions) {
        var id = new Uuid(random.nextLong(), random.nextLong());
        return new Topic(id, name, Collections.nCopies(partitions, List.of(NODE_ID)), Map.of(), 1);
    }

    void addPartitions(String name, int more) {
        change(update -> update.putTopic(topic(name).withMorePartitions(Collections.nCopies(more, List.of(NODE_ID)))));
    }

    void deleteTopic(String name) {
        change(update -> update.deleteTopic(topic(name)));
    }

    Topic topic(String name) {
        return image.topic(name).orElseThrow();
    }

    void change(UnaryOperator<MetadataUpdate> edit) {
        coordinator.onMetadata(publish(edit));
        time.settle();
    }

    /** The coordinator sees the new image, and has yet to be told of it. */
    MetadataDelta publish(UnaryOperator<MetadataUpdate> edit) {
        long revision = image.revision() + 1;
        List<StoreChange> changes = new ArrayList<>();
        for (StoreTransaction.Write write :
                edit.apply(new MetadataUpdate(image)).transaction().writes()) {
            if (write instanceof StoreTransaction.Put put) {
                changes.add(new StoreEntry(put.key(), put.value(), revision, put.leaseId()));
            } else if (write instanceof StoreTransaction.Delete delete) {
                changes.add(new StoreChange.Removal(delete.key()));
            }
        }
        MetadataDelta delta = MetadataImageBuilder.apply(image, revision, changes);
        image = delta.after();
        return delta;
    }

    /** Hands what is committed to a new coordinator. */
    void failOver() {
        journal = journal.failOver();
        coordinator.onElected(journal);
        time.settle();
    }

    void compactAndFailOver() {
        journal.compact(Integer.MAX_VALUE);
        failOver();
    }

    void advanceSeconds(long seconds) {
        time.advance(Duration.ofSeconds(seconds));
    }

    /** Lets the request run, answered or not. */
    <T> CompletableFuture<T> send(CompletableFuture<T> request) {
        time.settle();
        return request;
    }

    /** The answer to a request that has to have one at once. */
    <T> T answer(CompletableFuture<T> request) {
        assertThat(send(request)).isDone();
        return request.join();
    }

    List<ListedGroup> groups() {
        return answer(coordinator.list()).groups();
    }

    /** The one group's type and state. */
    String state() {
        return groups().stream()
                .filter(group -> group.groupId().equals(GROUP))
                .map(group -> group.groupType() + " " + group.groupState())
                .findFirst()
                .orElse("gone");
    }

    OffsetCommit offsets(Committer committer, String topic, int partition, long offset) {
        var entry = new OffsetCommit.Entry(topic(topic), partition, offset, 3, "note");
        return new OffsetCommit(GROUP, committer, OffsetCommit.DEFAULT_RETENTION, List.of(entry));
    }

    Errors commit(Committer committer, String topic, int partition, long offset) {
        return answer(coordinator.commit(offsets(committer, topic, partition, offset)))
                .get(0);
    }

    FetchedOffset fetch(String topic, int partition, boolean requireStable) {
        var fetch = new OffsetFetch(GROUP, null, -1, List.of(new TopicPartition(topic, partition)), requireStable);
        return answer(coordinator.fetch(fetch)).offsets().get(0);
    }

    /** -1 for none. */
    long committed(String topic, int partition) {
        FetchedOffset fetched = fetch(topic, partition, false);
        return fetched.committed() == null ? -1 : fetched.committed().offset();
    }

    /** What the journal has once it is compacted. */
    List<GroupRecord> survivingRecords() {
        InMemoryCoordinatorLog copy = journal.failOver();
        copy.compact(Integer.MAX_VALUE);
        List<GroupRecord> records = new ArrayList<>();
        copy.batches().stream()
                .filter(batch -> !batch.isControl())
                .forEach(batch -> batch.forEachRecord(record -> records.add(
                        GroupCoordinator.codecOf(GroupCoordinator.TYPES).decode(record.key(), record.value()))));
        return records;
    }
}
