package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsRequestData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteShareGroupOffsetsResponseData.DeleteShareGroupOffsetsResponseTopic;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** DeleteShareGroupOffsets, for a group without members. */
record DeleteShareGroupOffsetsApi(ShareCoordinator coordinator, MetadataManager metadata)
        implements SelfGuardedApi<DeleteShareGroupOffsetsRequestData, DeleteShareGroupOffsetsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.DELETE_SHARE_GROUP_OFFSETS, 0, 0);
    }

    @Override
    public CompletableFuture<DeleteShareGroupOffsetsResponseData> handle(
            DeleteShareGroupOffsetsRequestData request, RequestContext context, Access access) {
        Errors denial = access.check(Operation.DELETE, ResourceType.GROUP, request.groupId());
        if (denial != Errors.NONE) return CompletableFuture.completedFuture(refusal(denial));
        List<DeleteShareGroupOffsetsResponseTopic> answers = request.topics().stream()
                .map(asked -> {
                    ReadableTopic topic = ReadableTopic.find(asked.topicName(), metadata.image(), access);
                    return new DeleteShareGroupOffsetsResponseTopic()
                            .setTopicName(asked.topicName())
                            .setTopicId(topic.id())
                            .setErrorCode(topic.error().code());
                })
                .toList();
        var passed = answers.stream()
                .filter(answer -> answer.errorCode() == Errors.NONE.code())
                .toList();
        return coordinator
                .deleteOffsets(
                        request.groupId(),
                        passed.stream()
                                .map(DeleteShareGroupOffsetsResponseTopic::topicId)
                                .toList())
                .thenApply(result -> {
                    if (result.error() != Errors.NONE) return refusal(result.error());
                    for (int i = 0; i < passed.size(); i++) {
                        Errors error = result.each().get(i);
                        if (error != Errors.NONE)
                            passed.get(i).setErrorCode(error.code()).setTopicId(Uuid.ZERO_UUID);
                    }
                    return new DeleteShareGroupOffsetsResponseData().setResponses(answers);
                });
    }

    private static DeleteShareGroupOffsetsResponseData refusal(Errors error) {
        return new DeleteShareGroupOffsetsResponseData()
                .setErrorCode(error.code())
                .setErrorMessage(error.message());
    }
}
