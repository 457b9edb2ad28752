package io.millrace.server.api.group;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.group.consumer.ConsumerHeartbeat;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ConsumerGroupHeartbeat (KIP-848). v1 adds subscription by pattern, and has the client choose its member id. */
record ConsumerGroupHeartbeatApi(GroupCoordinator groups)
        implements SelfGuardedApi<ConsumerGroupHeartbeatRequestData, ConsumerGroupHeartbeatResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.CONSUMER_GROUP_HEARTBEAT, 0, 1);
    }

    @Override
    public CompletableFuture<ConsumerGroupHeartbeatResponseData> handle(
            ConsumerGroupHeartbeatRequestData request, RequestContext context, Access access) {
        Errors error = GroupCalls.checkSubscription(request.groupId(), request.subscribedTopicNames(), access);
        if (error != Errors.NONE)
            return completedFuture(new ConsumerGroupHeartbeatResponseData().setErrorCode(error.code()));
        return groups.heartbeat(new ConsumerHeartbeat(request, GroupCalls.caller(context, access)));
    }
}
