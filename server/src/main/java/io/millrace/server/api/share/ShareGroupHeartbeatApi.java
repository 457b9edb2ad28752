package io.millrace.server.api.share;

import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.group.share.ShareHeartbeat;
import io.millrace.server.api.group.GroupCalls;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ShareGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ShareGroupHeartbeat, by which a member joins, gets its assignment, stays and leaves. */
record ShareGroupHeartbeatApi(ShareCoordinator coordinator)
        implements SelfGuardedApi<ShareGroupHeartbeatRequestData, ShareGroupHeartbeatResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.SHARE_GROUP_HEARTBEAT, 1, 1);
    }

    @Override
    public CompletableFuture<ShareGroupHeartbeatResponseData> handle(
            ShareGroupHeartbeatRequestData request, RequestContext context, Access access) {
        Errors error = GroupCalls.checkSubscription(request.groupId(), request.subscribedTopicNames(), access);
        return error == Errors.NONE
                ? coordinator.heartbeat(new ShareHeartbeat(request, GroupCalls.caller(context, access)))
                : CompletableFuture.completedFuture(ShareHeartbeat.refusal(error, null));
    }
}
