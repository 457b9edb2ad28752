package io.millrace.compat.harness;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestPartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData.AlterShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData.DeleteShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestGroup;
import org.apache.kafka.common.message.DescribeShareGroupOffsetsRequestData.DescribeShareGroupOffsetsRequestTopic;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;

/** The requests of one share group for the first partition of one topic. */
public record ShareRequests(String group, Topic topic) {
    public static final int ACCEPT = 1;
    public static final int RELEASE = 2;
    public static final int REJECT = 3;
    public static final int RENEW = 4;

    public ShareGroupHeartbeatRequestData heartbeat(String member, int epoch) {
        return new ShareGroupHeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setMemberEpoch(epoch)
                .setSubscribedTopicNames(epoch == 0 ? List.of(topic.name()) : null);
    }

    public ShareGroupDescribeRequestData describe() {
        return new ShareGroupDescribeRequestData().setGroupIds(List.of(group));
    }

    public ShareFetchRequestData fetch(String member, int epoch, int maxRecords) {
        var asked = new ShareFetchRequestData.FetchTopic().setTopicId(topic.id());
        asked.partitions().add(new ShareFetchRequestData.FetchPartition());
        var request = new ShareFetchRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setShareSessionEpoch(epoch)
                .setMinBytes(1)
                .setMaxRecords(maxRecords)
                .setBatchSize(maxRecords);
        request.topics().add(asked);
        return request;
    }

    public ShareAcknowledgeRequestData acknowledge(String member, int epoch, long first, long last, int... types) {
        var batch = new ShareAcknowledgeRequestData.AcknowledgementBatch()
                .setFirstOffset(first)
                .setLastOffset(last)
                .setAcknowledgeTypes(
                        IntStream.of(types).mapToObj(type -> (byte) type).toList());
        var asked = new ShareAcknowledgeRequestData.AcknowledgeTopic().setTopicId(topic.id());
        asked.partitions()
                .add(new ShareAcknowledgeRequestData.AcknowledgePartition().setAcknowledgementBatches(List.of(batch)));
        var request = new ShareAcknowledgeRequestData()
                .setGroupId(group)
                .setMemberId(member)
                .setShareSessionEpoch(epoch)
                .setIsRenewAck(IntStream.of(types).anyMatch(type -> type == RENEW));
        request.topics().add(asked);
        return request;
    }

    public DescribeShareGroupOffsetsRequestData offsets() {
        var asked = new DescribeShareGroupOffsetsRequestTopic()
                .setTopicName(topic.name())
                .setPartitions(List.of(0));
        return new DescribeShareGroupOffsetsRequestData()
                .setGroups(List.of(new DescribeShareGroupOffsetsRequestGroup()
                        .setGroupId(group)
                        .setTopics(List.of(asked))));
    }

    public AlterShareGroupOffsetsRequestData reset(long offset) {
        var request = new AlterShareGroupOffsetsRequestData().setGroupId(group);
        request.topics()
                .add(new AlterShareGroupOffsetsRequestTopic()
                        .setTopicName(topic.name())
                        .setPartitions(List.of(new AlterShareGroupOffsetsRequestPartition().setStartOffset(offset))));
        return request;
    }

    public DeleteShareGroupOffsetsRequestData deleteOffsets() {
        return new DeleteShareGroupOffsetsRequestData()
                .setGroupId(group)
                .setTopics(List.of(new DeleteShareGroupOffsetsRequestTopic().setTopicName(topic.name())));
    }
}
