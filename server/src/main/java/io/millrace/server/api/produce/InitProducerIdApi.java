package io.millrace.server.api.produce;

import io.millrace.coordinator.metadata.ProducerIds;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** InitProducerId. An idempotent producer gets a new id each time it asks, whatever id it had. */
public record InitProducerIdApi(ProducerIds producerIds)
        implements Api<InitProducerIdRequestData, InitProducerIdResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.INIT_PRODUCER_ID, 0, 5);
    }

    @Override
    public CompletableFuture<InitProducerIdResponseData> handle(InitProducerIdRequestData request, Call call) {
        if (request.transactionalId() != null)
            return CompletableFuture.completedFuture(refusal(Errors.UNSUPPORTED_VERSION));
        if ((request.producerId() == -1) != (request.producerEpoch() == -1))
            return CompletableFuture.completedFuture(refusal(Errors.INVALID_REQUEST));
        return producerIds
                .next()
                .handle((id, storeAway) -> storeAway == null
                        ? new InitProducerIdResponseData().setProducerId(id).setProducerEpoch((short) 0)
                        : refusal(Errors.COORDINATOR_LOAD_IN_PROGRESS));
    }

    private static InitProducerIdResponseData refusal(Errors error) {
        return new InitProducerIdResponseData()
                .setErrorCode(error.code())
                .setProducerId(-1)
                .setProducerEpoch((short) -1);
    }
}
