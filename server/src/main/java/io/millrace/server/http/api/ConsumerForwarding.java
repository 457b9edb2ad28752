package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.consumer.ConsumerLocator;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.http.ForwardedRequest;
import io.millrace.server.http.Route;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Takes a request to the broker that has the consumer which it concerns, so that a load balancer may pick any. */
record ConsumerForwarding(ClusterClient client, ConsumerLocator locator) {

    /** For a request about one consumer, which its {@code consumer_id} names or which is the group's default. */
    Route.Handler toConsumer(Function<RouteRequest, Fields> fieldsOf, Route.Handler here) {
        return forwarding(here, request -> {
            Fields fields = fieldsOf.apply(request);
            String groupId = ConsumerRoutes.groupIdOf(fields);
            return ConsumerRoutes.consumerIdOf(fields)
                    .map(id -> completedFuture(locator.brokerOf(id)))
                    .orElseGet(() -> locator.brokerOfDefault(request.caller().principal(), groupId));
        });
    }

    /** For a request about all of the caller's consumers in a group. */
    Route.Handler toGroup(Function<RouteRequest, Fields> fieldsOf, Route.Handler here) {
        return forwarding(
                here,
                request -> locator.brokerOfAll(
                        request.caller().principal(), ConsumerRoutes.groupIdOf(fieldsOf.apply(request))));
    }

    private Route.Handler forwarding(Route.Handler here, Function<RouteRequest, CompletableFuture<Integer>> brokerOf) {
        return request -> {
            if (request.isForwarded() || client.image().brokers().admitted().size() < 2) return here.handle(request);
            return brokerOf.apply(request)
                    .thenCompose(nodeId -> nodeId == client.nodeId()
                            ? here.handle(request)
                            : client.call(nodeId, BrokerCall.HTTP_REQUEST, ForwardedRequest.encode(request))
                                    .thenCompose(reply -> reply.map(ForwardedRequest::decodeReply)
                                            .map(CompletableFuture::completedFuture)
                                            .orElseGet(() -> here.handle(request))));
        };
    }
}
