package io.millrace.server.api.fetch;

import io.millrace.coordinator.runtime.ExecutorLoop;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import io.millrace.wire.api.Client;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;

/** Fetch. v7 adds sessions, v9 leader epochs, v11 racks, v12 divergence, v13 topic ids, v15 broker epochs. */
public record FetchApi(FetchService service) implements Api<FetchRequestData, FetchResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.FETCH, 4, 18);
    }

    @Override
    public CompletableFuture<FetchResponseData> handle(FetchRequestData request, Call call) {
        if (call.isOverQuota()) return CompletableFuture.completedFuture(service.skip(request, call.version()));
        Client client = call.client();
        var loop = new ExecutorLoop(client.eventLoop(), failure -> client.disconnect("a fetch failed: " + failure));
        return service.fetch(request, call.version(), client.listenerName(), loop, call::onAbandoned);
    }
}
