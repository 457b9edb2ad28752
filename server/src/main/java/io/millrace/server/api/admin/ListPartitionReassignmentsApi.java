package io.millrace.server.api.admin;

import io.millrace.coordinator.acl.Operation;
import io.millrace.server.access.Guard;
import io.millrace.server.access.GuardedApi;
import io.millrace.server.access.Need;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** ListPartitionReassignments, which kafka-topics sends to describe a topic. No API starts one, so the list is empty. */
record ListPartitionReassignmentsApi()
        implements GuardedApi<ListPartitionReassignmentsRequestData, ListPartitionReassignmentsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.LIST_PARTITION_REASSIGNMENTS, 0, 0);
    }

    @Override
    public Guard<ListPartitionReassignmentsRequestData, ListPartitionReassignmentsResponseData> guard() {
        return Guard.whole(
                Need.cluster(Operation.DESCRIBE),
                (request, error) -> new ListPartitionReassignmentsResponseData()
                        .setErrorCode(error.code())
                        .setErrorMessage(error.message()));
    }

    @Override
    public CompletableFuture<ListPartitionReassignmentsResponseData> handle(
            ListPartitionReassignmentsRequestData request, Call call) {
        return CompletableFuture.completedFuture(new ListPartitionReassignmentsResponseData().setErrorMessage(null));
    }
}
