package io.millrace.server.api.transaction;

import io.millrace.coordinator.transaction.PartitionName;
import io.millrace.coordinator.transaction.TransactionCoordinator;
import io.millrace.coordinator.transaction.TransactionView;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.LinkedHashSet;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TopicData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData.TransactionState;
import org.apache.kafka.common.protocol.ApiKeys;

/** DescribeTransactions. An id that is named twice is described once. */
record DescribeTransactionsApi(TransactionCoordinator transactions)
        implements Api<DescribeTransactionsRequestData, DescribeTransactionsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.DESCRIBE_TRANSACTIONS, 0, 0);
    }

    @Override
    public CompletableFuture<DescribeTransactionsResponseData> handle(
            DescribeTransactionsRequestData request, Call call) {
        return Futures.all(new LinkedHashSet<>(request.transactionalIds()), this::describe)
                .thenApply(new DescribeTransactionsResponseData()::setTransactionStates);
    }

    private CompletableFuture<TransactionState> describe(String id) {
        return transactions.describe(id).thenApply(found -> {
            var answer = new TransactionState()
                    .setTransactionalId(id)
                    .setErrorCode(found.error().code());
            found.transactions().forEach(view -> fill(answer, view));
            return answer;
        });
    }

    private static void fill(TransactionState answer, TransactionView view) {
        answer.setTransactionState(view.state().label())
                .setTransactionTimeoutMs(view.timeoutMs())
                .setTransactionStartTimeMs(view.startedMs())
                .setProducerId(view.producer().id())
                .setProducerEpoch(view.producer().epoch());
        PartitionName.byTopic(view.partitions())
                .forEach((topic, indexes) ->
                        answer.topics().add(new TopicData().setTopic(topic).setPartitions(indexes)));
    }
}
