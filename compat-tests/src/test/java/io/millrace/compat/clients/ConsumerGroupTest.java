package io.millrace.compat.clients;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.GroupSubscribedToTopicException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Classic groups of official consumers, all polled from the test's thread. */
@CompatTest
class ConsumerGroupTest {
    private final Clients clients;
    private final Admin admin;
    private final Topic topic;
    private final String group = uniqueName("group");
    private final List<KafkaConsumer<String, String>> members = new ArrayList<>();
    private final List<TopicPartition> revoked = new ArrayList<>();
    private final List<String> consumed = new ArrayList<>();

    ConsumerGroupTest(Clients clients) {
        this.clients = clients;
        admin = clients.admin();
        topic = clients.createTopic(4, Map.of());
    }

    @AfterEach
    void closeMembers() {
        List.copyOf(members).forEach(this::leave);
    }

    @ParameterizedTest
    @CsvSource({"RangeAssignor, 4", "RoundRobinAssignor, 4", "StickyAssignor, 4", "CooperativeStickyAssignor, 2"})
    void membersShareATopicAndTakeOverFromOneThatLeaves(String assignor, int partitionsRevoked) {
        var settings = Map.of("partition.assignment.strategy", "org.apache.kafka.clients.consumer." + assignor);
        join(settings);
        awaitShares(4);
        var second = join(settings);
        awaitShares(2, 2);
        assertThat(revoked).hasSize(partitionsRevoked);

        var written = clients.fill(topic, 100);
        pollUntil(() -> consumed.size() >= written.size());
        second.commitSync();
        members.get(0).commitSync();
        leave(second);
        awaitShares(4);

        assertThat(consumed).containsExactlyInAnyOrderElementsOf(written);
        assertThat(topic.partitions()).allMatch(partition -> members.get(0).position(partition) == 25);
    }

    @Test
    void aStaticMemberComesBackToItsPartitionsWithoutARebalance() {
        var steady = join(Map.of("group.instance.id", "steady"));
        awaitShares(4);
        var restarted = join(Map.of("group.instance.id", "restarted"));
        awaitShares(2, 2);
        var share = restarted.assignment();
        int generation = steady.groupMetadata().generationId();

        leave(restarted);
        var successor = join(Map.of("group.instance.id", "restarted"));
        awaitShares(2, 2);

        assertThat(successor.assignment()).isEqualTo(share);
        assertThat(successor.groupMetadata().generationId()).isEqualTo(generation);
    }

    @Test
    void aSecondProcessWithAStaticMembersNameFencesTheFirst() {
        join(Map.of("group.instance.id", "twin"));
        awaitShares(4);

        join(Map.of("group.instance.id", "twin"));

        assertThatThrownBy(() -> pollUntil(() -> false)).isInstanceOf(FencedInstanceIdException.class);
    }

    @Test
    @Slow
    void aSilentMemberLosesItsPartitionsWhenItsSessionEnds() {
        join(Map.of());
        // A static member closes without telling the coordinator.
        var silent = join(Map.of("group.instance.id", "silent", "session.timeout.ms", "6000"));
        awaitShares(2, 2);

        leave(silent);

        awaitShares(4);
        assertThat(describe().members()).hasSize(1);
    }

    @Test
    void aGroupResumesFromItsCommitsAndCanBeRewound() {
        clients.fill(topic, 8);
        consumeCommitAndLeave(8);
        clients.fill(topic, 4);
        assertThat(committed().values()).hasSize(4).allMatch(commit -> commit.offset() == 2);

        assertThat(consumeCommitAndLeave(4)).containsExactlyInAnyOrder("0", "1", "2", "3");

        var start = topic.partitions().stream()
                .collect(toMap(partition -> partition, partition -> new OffsetAndMetadata(0)));
        get(admin.alterConsumerGroupOffsets(group, start).all());
        assertThat(consumeCommitAndLeave(12)).hasSize(12);
    }

    @Test
    void aLiveGroupIsListedAndDescribedAndCannotBeRewoundOrDeleted() {
        join(Map.of("client.id", "reader"));
        awaitShares(4);

        assertThat(get(admin.listGroups().all()))
                .extracting(GroupListing::groupId)
                .contains(group);
        assertThat(describe().groupState()).isEqualTo(GroupState.STABLE);
        assertThat(describe().members()).singleElement().satisfies(member -> {
            assertThat(member.clientId()).isEqualTo("reader");
            assertThat(member.host()).isEqualTo("/" + Broker.HOST);
            assertThat(member.assignment().topicPartitions()).hasSameElementsAs(topic.partitions());
        });
        assertThatThrownBy(() -> get(admin.deleteConsumerGroups(List.of(group)).all()))
                .isInstanceOf(GroupNotEmptyException.class);
        assertThatThrownBy(() -> get(admin.deleteConsumerGroupOffsets(group, Set.of(topic.partition(0)))
                        .all()))
                .isInstanceOf(GroupSubscribedToTopicException.class);
        assertThatThrownBy(() ->
                        get(admin.alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                                .all()))
                .isInstanceOf(UnknownMemberIdException.class);
    }

    @Test
    void anEmptyGroupsOffsetsAndThenTheGroupCanBeDeleted() {
        clients.fill(topic, 4);
        consumeCommitAndLeave(4);

        get(admin.deleteConsumerGroupOffsets(group, Set.of(topic.partition(0))).all());
        assertThat(committed()).hasSize(3).doesNotContainKey(topic.partition(0));

        get(admin.deleteConsumerGroups(List.of(group)).all());
        assertThat(committed()).isEmpty();
        assertThatThrownBy(this::describe).isInstanceOf(GroupIdNotFoundException.class);
    }

    @Test
    void deletingATopicDeletesItsCommits() {
        clients.fill(topic, 4);
        consumeCommitAndLeave(4);

        get(admin.deleteTopics(List.of(topic.name())).all());

        eventually().untilAsserted(() -> assertThat(committed()).isEmpty());
    }

    private List<String> consumeCommitAndLeave(int count) {
        consumed.clear();
        var member = join(Map.of());
        pollUntil(() -> consumed.size() >= count);
        member.commitSync();
        leave(member);
        return consumed;
    }

    private KafkaConsumer<String, String> join(Map<String, String> overrides) {
        var settings = new HashMap<>(overrides);
        settings.put("group.id", group);
        settings.put("heartbeat.interval.ms", "100");
        var member = clients.consumer(settings);
        members.add(member);
        member.subscribe(List.of(topic.name()), new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                revoked.addAll(partitions);
            }

            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
        });
        return member;
    }

    private void leave(KafkaConsumer<String, String> member) {
        members.remove(member);
        member.close();
    }

    private void awaitShares(Integer... sizes) {
        pollUntil(() -> members.stream()
                .map(member -> member.assignment().size())
                .toList()
                .equals(List.of(sizes)));
    }

    private void pollUntil(Supplier<Boolean> done) {
        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            members.forEach(
                    member -> member.poll(Duration.ofMillis(10)).forEach(record -> consumed.add(record.value())));
            return done.get();
        });
    }

    private ConsumerGroupDescription describe() {
        return get(admin.describeConsumerGroups(List.of(group)).all()).get(group);
    }

    private Map<TopicPartition, OffsetAndMetadata> committed() {
        return get(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }
}
