package io.millrace.server.api.admin;

import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ListPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.ListPartitionReassignmentsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** ListPartitionReassignments, which kafka-topics sends to describe a topic. No API starts one, so the list is empty. */
record ListPartitionReassignmentsApi()
        implements Api<ListPartitionReassignmentsRequestData, ListPartitionReassignmentsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.LIST_PARTITION_REASSIGNMENTS, 0, 0);
    }

    @Override
    public CompletableFuture<ListPartitionReassignmentsResponseData> handle(
            ListPartitionReassignmentsRequestData request, Call call) {
        return CompletableFuture.completedFuture(new ListPartitionReassignmentsResponseData().setErrorMessage(null));
    }
}
