package io.millrace.compat.differential;

import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestPartition;
import org.apache.kafka.common.message.OffsetDeleteRequestData.OffsetDeleteRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.protocol.ApiMessage;

/** What a history does to the offsets of a group that has no members. */
record Commits(Conversation broker, Topic topic, Random random, String group) {
    void commit(int partition) {
        var offset = new OffsetCommitRequestPartition()
                .setPartitionIndex(partition)
                .setCommittedOffset(random.nextInt(-1, 100))
                .setCommittedLeaderEpoch(random.nextInt(-1, 2))
                .setCommittedMetadata(random.nextBoolean() ? null : "note " + random.nextInt(10));
        var offsets = new OffsetCommitRequestTopic()
                .setName(topic.name())
                .setTopicId(topic.id())
                .setPartitions(List.of(offset));
        broker.ask(
                new OffsetCommitRequestData().setGroupId(group).setTopics(List.of(offsets)),
                random.nextInt(2, 11),
                ApiMessage.class);
    }

    /** Asks for both partitions by number, or for whatever the group has. */
    void fetch() {
        int version = random.nextInt(1, 11);
        boolean all = version >= 2 && random.nextBoolean();
        var partitions = IntStream.range(0, topic.size()).boxed().toList();
        var request = new OffsetFetchRequestData();
        if (version < 8) {
            var wanted = new OffsetFetchRequestTopic().setName(topic.name()).setPartitionIndexes(partitions);
            request.setGroupId(group).setTopics(all ? null : List.of(wanted));
        } else {
            var wanted = new OffsetFetchRequestTopics()
                    .setName(topic.name())
                    .setTopicId(topic.id())
                    .setPartitionIndexes(partitions);
            request.setGroups(
                    List.of(new OffsetFetchRequestGroup().setGroupId(group).setTopics(all ? null : List.of(wanted))));
        }
        broker.ask(request, version, ApiMessage.class);
    }

    /** Deletes one offset, or now and then the group. */
    void delete(int partition) {
        if (random.nextInt(4) == 0) {
            broker.ask(
                    new DeleteGroupsRequestData().setGroupsNames(List.of(group)), random.nextInt(4), ApiMessage.class);
            return;
        }
        var request = new OffsetDeleteRequestData().setGroupId(group);
        request.topics()
                .add(new OffsetDeleteRequestTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(new OffsetDeleteRequestPartition().setPartitionIndex(partition))));
        broker.ask(request, 0, ApiMessage.class);
    }
}
