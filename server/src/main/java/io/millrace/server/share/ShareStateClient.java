package io.millrace.server.share;

import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.group.share.ShareStateCall.Result;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.EnvelopeRequestData;
import org.apache.kafka.common.message.EnvelopeResponseData;

/** Calls share groups' coordinators, and waits out their failovers. A group's calls from one turn of the loop share a request. */
final class ShareStateClient {
    private static final int MAX_CALLS_PER_REQUEST = 100;

    private record Pending(ShareStateCall call, CompletableFuture<Result> result) {}

    private final ClusterClient client;
    private final Map<String, List<Pending>> unsent = new HashMap<>();

    ShareStateClient(ClusterClient client) {
        this.client = client;
    }

    /** Completes on the loop, and never fails. */
    CompletableFuture<Result> call(String groupId, ShareStateCall call) {
        var pending = new Pending(call, new CompletableFuture<>());
        List<Pending> together = unsent.get(groupId);
        if (together == null || together.size() == MAX_CALLS_PER_REQUEST) {
            List<Pending> next = new ArrayList<>();
            unsent.put(groupId, next);
            client.loop().execute(() -> send(groupId, next));
            together = next;
        }
        together.add(pending);
        return pending.result();
    }

    private void send(String groupId, List<Pending> together) {
        unsent.remove(groupId, together);
        var calls = new ShareStateCodec.Request(
                groupId, together.stream().map(Pending::call).toList());
        var request = new EnvelopeRequestData().setRequestData(ShareStateCodec.encode(calls));
        CompletableFuture<List<Result>> answered =
                client.retrying(() -> client.sendToCoordinator(groupId, request, EnvelopeResponseData.class)
                        .thenApply(reply -> {
                            ClusterError.check(reply.errorCode());
                            return ShareStateCodec.decodeResults(reply.responseData());
                        }));
        client.loop().await(answered, (results, failure) -> {
            for (int i = 0; i < together.size(); i++) {
                together.get(i)
                        .result()
                        .complete(failure == null ? results.get(i) : Result.of(ShareEnvironment.errorOf(failure)));
            }
        });
    }
}
