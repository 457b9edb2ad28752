package io.millrace.server.api.group;

import io.millrace.coordinator.group.GroupCoordinator;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** ConsumerGroupDescribe, for KIP-848 groups. Tools ask this first, and go on to DescribeGroups when it finds none. */
record ConsumerGroupDescribeApi(GroupCoordinator groups)
        implements Api<ConsumerGroupDescribeRequestData, ConsumerGroupDescribeResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.CONSUMER_GROUP_DESCRIBE, 0, 1);
    }

    @Override
    public CompletableFuture<ConsumerGroupDescribeResponseData> handle(
            ConsumerGroupDescribeRequestData request, Call call) {
        return GroupCalls.forEach(request.groupIds(), groups::describeConsumer).thenApply(described -> {
            for (var group : described) {
                if (group.errorCode() == Errors.GROUP_ID_NOT_FOUND.code()) {
                    group.setErrorMessage("There is no consumer group of this name.");
                } else if (group.errorCode() == Errors.NONE.code() && request.includeAuthorizedOperations()) {
                    group.setAuthorizedOperations(GroupCalls.ALL_GROUP_OPERATIONS);
                }
            }
            return new ConsumerGroupDescribeResponseData().setGroups(described);
        });
    }
}
