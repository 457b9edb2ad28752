package io.millrace.server.api.cluster;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.client.peer.BrokerCallHandlers;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.BrokerOnlyRequests;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.protocol.Errors;

/** DescribeCluster, which also carries each {@link BrokerCall}. A call can speak for any user, so only a broker's is answered. */
public record BrokerCallApi(DescribeClusterApi plain, BrokerCallHandlers handlers)
        implements GuardedApi<DescribeClusterRequestData, DescribeClusterResponseData> {

    /** The same APIs, with this in the place of the plain one. */
    public static List<GuardedApi<?, ?>> among(List<GuardedApi<?, ?>> apis, BrokerCallHandlers handlers) {
        return apis.stream()
                .<GuardedApi<?, ?>>map(
                        api -> api instanceof DescribeClusterApi plain ? new BrokerCallApi(plain, handlers) : api)
                .toList();
    }

    @Override
    public ApiSpec spec() {
        return plain.spec();
    }

    @Override
    public ApiGuard<DescribeClusterRequestData, DescribeClusterResponseData> guard() {
        ApiGuard<DescribeClusterRequestData, DescribeClusterResponseData> ofCalls = ApiGuard.whole(
                (request, access) -> isCall(request) ? access.checkOnCluster(Operation.CLUSTER_ACTION) : Errors.NONE,
                (request, error) -> refusal());
        return ofCalls.then(plain.guard());
    }

    @Override
    public Optional<BrokerOnlyRequests<DescribeClusterRequestData, DescribeClusterResponseData>> brokerForms() {
        return Optional.of(new BrokerOnlyRequests<>((request, version) -> isCall(request), request -> refusal()));
    }

    @Override
    public CompletableFuture<DescribeClusterResponseData> handle(
            DescribeClusterRequestData request, RequestContext context) {
        BrokerCall call = BrokerCall.among(request.unknownTaggedFields()).orElse(null);
        if (call == null) return plain.handle(request, context);
        // During an upgrade, other brokers' requests pass without a proof. These never do.
        if (!context.client().isProvedBroker()) return completedFuture(refusal());
        var reply = new DescribeClusterResponseData();
        return handlers.answer(call, call.read(request.unknownTaggedFields()).orElseThrow())
                .map(answer -> answer.thenApply(content -> {
                    call.write(reply.unknownTaggedFields(), content);
                    return reply;
                }))
                .orElse(completedFuture(reply));
    }

    private static boolean isCall(DescribeClusterRequestData request) {
        return BrokerCall.among(request.unknownTaggedFields()).isPresent();
    }

    private static DescribeClusterResponseData refusal() {
        return new DescribeClusterResponseData().setErrorCode(Errors.CLUSTER_AUTHORIZATION_FAILED.code());
    }
}
