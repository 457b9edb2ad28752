package io.millrace.server.api.group;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.group.streams.StreamsGroup;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupDescribeRequestData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.StreamsGroupDescribeResponseData.TopicInfo;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** StreamsGroupDescribe. v1 adds the assignor, and a description of the topology's nodes, which is never stored. */
record StreamsGroupDescribeApi(GroupCoordinator groups)
        implements GuardedApi<StreamsGroupDescribeRequestData, StreamsGroupDescribeResponseData> {
    private static final byte DESCRIPTION_NOT_STORED = 1;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.STREAMS_GROUP_DESCRIBE, 0, 1);
    }

    @Override
    public ApiGuard<StreamsGroupDescribeRequestData, StreamsGroupDescribeResponseData> guard() {
        return new RequestItems<>(StreamsGroupDescribeRequestData::groupIds, StreamsGroupDescribeApi::refuse)
                .eachNeeds(RequiredAcl.group(Operation.DESCRIBE, id -> id))
                .then(ApiGuard.editing((reply, access) -> reply.setGroups(reply.groups().stream()
                        .map(group -> asSeenWith(access, group))
                        .toList())));
    }

    @Override
    public CompletableFuture<StreamsGroupDescribeResponseData> handle(
            StreamsGroupDescribeRequestData request, RequestContext context) {
        return GroupCalls.forEach(
                        request.groupIds(),
                        id -> groups.describe(
                                id,
                                StreamsGroup.class,
                                group -> asAsked(request, group.described()),
                                error -> refusal(id, error)))
                .thenApply(described -> new StreamsGroupDescribeResponseData().setGroups(described));
    }

    private static DescribedGroup asAsked(StreamsGroupDescribeRequestData request, DescribedGroup group) {
        if (request.includeAuthorizedOperations()) group.setAuthorizedOperations(ResourceType.GROUP.operations());
        return request.includeTopologyDescription()
                ? group.setTopologyDescriptionStatus(DESCRIPTION_NOT_STORED)
                : group;
    }

    private static void refuse(String groupId, Errors error, StreamsGroupDescribeResponseData reply) {
        reply.groups().add(refusal(groupId, error));
    }

    private static DescribedGroup refusal(String groupId, Errors error) {
        return new DescribedGroup()
                .setGroupId(groupId)
                .setErrorCode(error.code())
                .setErrorMessage(
                        switch (error) {
                            case GROUP_ID_NOT_FOUND -> "There is no Streams group of this name.";
                            case TOPIC_AUTHORIZATION_FAILED -> "The group uses a topic that you may not describe.";
                            default -> null;
                        });
    }

    private static DescribedGroup asSeenWith(Access access, DescribedGroup group) {
        if (group.topology() == null) return group;
        boolean revealsTopics = group.topology().subtopologies().stream()
                .flatMap(each -> Stream.of(
                        each.sourceTopics().stream(),
                        each.repartitionSinkTopics().stream(),
                        each.repartitionSourceTopics().stream().map(TopicInfo::name),
                        each.stateChangelogTopics().stream().map(TopicInfo::name)))
                .flatMap(names -> names)
                .anyMatch(name -> access.check(Operation.DESCRIBE, ResourceType.TOPIC, name) != Errors.NONE);
        if (revealsTopics) return refusal(group.groupId(), Errors.TOPIC_AUTHORIZATION_FAILED);
        return group.authorizedOperations() == ResourceType.GROUP.operations()
                ? group.setAuthorizedOperations(access.authorizedOperations(ResourceType.GROUP, group.groupId()))
                : group;
    }
}
