package io.millrace.server.api.group;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.coordinator.group.consumer.Heartbeat;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** ConsumerGroupHeartbeat (KIP-848). v1 adds subscription by pattern, and has the client choose its member id. */
record ConsumerGroupHeartbeatApi(GroupCoordinator groups)
        implements Api<ConsumerGroupHeartbeatRequestData, ConsumerGroupHeartbeatResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.CONSUMER_GROUP_HEARTBEAT, 0, 1);
    }

    @Override
    public CompletableFuture<ConsumerGroupHeartbeatResponseData> handle(
            ConsumerGroupHeartbeatRequestData request, Call call) {
        return groups.heartbeat(new Heartbeat(request, GroupCalls.caller(call)));
    }
}
