package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.server.api.group.GroupCalls;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareGroupDescribeRequestData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData;
import org.apache.kafka.common.message.ShareGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ShareGroupDescribe. */
record ShareGroupDescribeApi(ShareCoordinator coordinator)
        implements GuardedApi<ShareGroupDescribeRequestData, ShareGroupDescribeResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.SHARE_GROUP_DESCRIBE, 1, 1);
    }

    @Override
    public ApiGuard<ShareGroupDescribeRequestData, ShareGroupDescribeResponseData> guard() {
        return new RequestItems<ShareGroupDescribeRequestData, String, ShareGroupDescribeResponseData>(
                        ShareGroupDescribeRequestData::groupIds,
                        (id, error, reply) -> reply.groups().add(refusal(id, error)))
                .eachNeeds(RequiredAcl.group(Operation.DESCRIBE, id -> id))
                .then(ApiGuard.editing((reply, access) -> reply.setGroups(reply.groups().stream()
                        .map(group -> asSeenWith(access, group))
                        .toList())));
    }

    @Override
    public CompletableFuture<ShareGroupDescribeResponseData> handle(
            ShareGroupDescribeRequestData request, RequestContext context) {
        return GroupCalls.forEach(
                        request.groupIds(),
                        id -> coordinator.describe(id).thenApply(group -> {
                            if (group.errorCode() == Errors.GROUP_ID_NOT_FOUND.code())
                                return group.setErrorMessage("There is no share group of this name.");
                            boolean showsRights =
                                    group.errorCode() == Errors.NONE.code() && request.includeAuthorizedOperations();
                            return showsRights ? group.setAuthorizedOperations(ResourceType.GROUP.operations()) : group;
                        }))
                .thenApply(new ShareGroupDescribeResponseData()::setGroups);
    }

    private static DescribedGroup asSeenWith(Access access, DescribedGroup group) {
        boolean revealsTopics = group.members().stream()
                .flatMap(member -> member.assignment().topicPartitions().stream())
                .anyMatch(topic ->
                        access.check(Operation.DESCRIBE, ResourceType.TOPIC, topic.topicName()) != Errors.NONE);
        if (revealsTopics) {
            return refusal(group.groupId(), Errors.TOPIC_AUTHORIZATION_FAILED)
                    .setErrorMessage("The group is assigned a topic that you may not describe.");
        }
        if (group.authorizedOperations() != ResourceType.GROUP.operations()) return group;
        return group.setAuthorizedOperations(access.authorizedOperations(ResourceType.GROUP, group.groupId()));
    }

    private static DescribedGroup refusal(String groupId, Errors error) {
        return new DescribedGroup().setGroupId(groupId).setErrorCode(error.code());
    }
}
