package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AlterShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponsePartition;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData.AlterShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** AlterShareGroupOffsets, for a group without members. It creates a group that does not exist. */
record AlterShareGroupOffsetsApi(ShareCoordinator coordinator, MetadataManager metadata)
        implements SelfGuardedApi<AlterShareGroupOffsetsRequestData, AlterShareGroupOffsetsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.ALTER_SHARE_GROUP_OFFSETS, 0, 0);
    }

    @Override
    public CompletableFuture<AlterShareGroupOffsetsResponseData> handle(
            AlterShareGroupOffsetsRequestData request, RequestContext context, Access access) {
        Errors denial = access.check(Operation.READ, ResourceType.GROUP, request.groupId());
        if (denial != Errors.NONE) return CompletableFuture.completedFuture(refusal(denial));
        var response = new AlterShareGroupOffsetsResponseData();
        List<Map.Entry<TopicIdPartition, Long>> offsets = new ArrayList<>();
        List<AlterShareGroupOffsetsResponsePartition> passed = new ArrayList<>();
        for (var asked : request.topics()) {
            ReadableTopic topic = ReadableTopic.find(asked.topicName(), metadata.image(), access);
            var answers = new AlterShareGroupOffsetsResponseTopic()
                    .setTopicName(asked.topicName())
                    .setTopicId(topic.id());
            response.responses().add(answers);
            for (var partition : asked.partitions()) {
                var answer = new AlterShareGroupOffsetsResponsePartition()
                        .setPartitionIndex(partition.partitionIndex())
                        .setErrorCode(topic.error().code());
                answers.partitions().add(answer);
                if (topic.error() != Errors.NONE) continue;
                offsets.add(Map.entry(
                        new TopicIdPartition(topic.id(), partition.partitionIndex()), partition.startOffset()));
                passed.add(answer);
            }
        }
        return coordinator.reset(request.groupId(), offsets).thenApply(result -> {
            if (result.error() != Errors.NONE) return refusal(result.error());
            for (int i = 0; i < passed.size(); i++)
                passed.get(i).setErrorCode(result.each().get(i).code());
            return response;
        });
    }

    private static AlterShareGroupOffsetsResponseData refusal(Errors error) {
        return new AlterShareGroupOffsetsResponseData()
                .setErrorCode(error.code())
                .setErrorMessage(error.message());
    }
}
