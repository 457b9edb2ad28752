package io.millrace.server.api.transaction;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.transaction.ProducerIdentity;
import io.millrace.coordinator.transaction.Protocol;
import io.millrace.coordinator.transaction.TransactionCoordinator;
import io.millrace.log.batch.Marker;
import io.millrace.server.access.Guard;
import io.millrace.server.access.GuardedApi;
import io.millrace.server.access.Need;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** EndTxn. v5 moves the producer to a new epoch with every transaction (KIP-890). */
record EndTxnApi(TransactionCoordinator transactions) implements GuardedApi<EndTxnRequestData, EndTxnResponseData> {
    private static final Fencing FENCING = new Fencing(2);

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.END_TXN, 0, 5);
    }

    @Override
    public Guard<EndTxnRequestData, EndTxnResponseData> guard() {
        return Guard.whole(
                Need.transactionalId(Operation.WRITE, EndTxnRequestData::transactionalId),
                (request, error) -> new EndTxnResponseData().setErrorCode(error.code()));
    }

    @Override
    public CompletableFuture<EndTxnResponseData> handle(EndTxnRequestData request, Call call) {
        short version = call.version();
        return transactions
                .end(
                        request.transactionalId(),
                        new ProducerIdentity(request.producerId(), request.producerEpoch()),
                        request.committed() ? Marker.Type.COMMIT : Marker.Type.ABORT,
                        version >= 5 ? Protocol.V2 : Protocol.V1)
                .thenApply(grant -> new EndTxnResponseData()
                        .setErrorCode(FENCING.codeOf(grant.error(), version))
                        .setProducerId(grant.producer().id())
                        .setProducerEpoch(grant.producer().epoch()));
    }
}
