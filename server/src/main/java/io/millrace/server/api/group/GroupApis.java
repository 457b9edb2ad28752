package io.millrace.server.api.group;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.server.api.InternalTopics;
import io.millrace.server.api.topic.AutoTopicCreation;
import io.millrace.server.security.access.GuardedApi;
import java.util.List;

/**
 * The APIs of groups and their offsets. {@link TxnOffsetCommitApi} is listed with the transaction APIs, which it
 * depends on.
 */
public final class GroupApis {
    private GroupApis() {}

    public static List<GuardedApi<?, ?>> of(
            GroupCoordinator groups,
            MetadataManager metadata,
            InternalTopics internalTopics,
            AutoTopicCreation creation) {
        return List.of(
                new FindCoordinatorApi(metadata, internalTopics),
                new JoinGroupApi(groups),
                new SyncGroupApi(groups),
                new HeartbeatApi(groups),
                new LeaveGroupApi(groups),
                new ConsumerGroupHeartbeatApi(groups),
                new StreamsGroupHeartbeatApi(groups, creation),
                new OffsetCommitApi(groups, metadata),
                new OffsetFetchApi(groups, metadata),
                new OffsetDeleteApi(groups, metadata),
                new ListGroupsApi(groups),
                new DescribeGroupsApi(groups),
                new ConsumerGroupDescribeApi(groups),
                new StreamsGroupDescribeApi(groups),
                new DeleteGroupsApi(groups));
    }
}
