package io.millrace.server.api.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.BrokerOnlyRequests;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequiredAcl;
import io.millrace.server.share.ShareStateCodec;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.EnvelopeRequestData;
import org.apache.kafka.common.message.EnvelopeResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * Takes a share partition's state from its leader to the group's coordinator. Millrace's state is not Kafka's, so it
 * travels in an Envelope, which only brokers may send and which is not advertised.
 */
record ShareStateApi(ShareCoordinator coordinator) implements GuardedApi<EnvelopeRequestData, EnvelopeResponseData> {
    private static final Set<Errors> OF_THE_COORDINATOR =
            EnumSet.of(Errors.NOT_COORDINATOR, Errors.COORDINATOR_NOT_AVAILABLE, Errors.COORDINATOR_LOAD_IN_PROGRESS);

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.ENVELOPE, 0, 0);
    }

    @Override
    public ApiGuard<EnvelopeRequestData, EnvelopeResponseData> guard() {
        return ApiGuard.whole(RequiredAcl.cluster(Operation.CLUSTER_ACTION), (request, error) -> refusal(error));
    }

    @Override
    public Optional<BrokerOnlyRequests<EnvelopeRequestData, EnvelopeResponseData>> brokerForms() {
        return Optional.of(new BrokerOnlyRequests<>(
                (request, version) -> true, request -> refusal(Errors.CLUSTER_AUTHORIZATION_FAILED)));
    }

    @Override
    public CompletableFuture<EnvelopeResponseData> handle(EnvelopeRequestData request, RequestContext context) {
        ShareStateCodec.Request asked = ShareStateCodec.decodeRequest(request.requestData());
        return coordinator
                .serve(asked.groupId(), asked.calls())
                .thenApply(results -> OF_THE_COORDINATOR.contains(results.get(0).error())
                        ? refusal(results.get(0).error())
                        : new EnvelopeResponseData().setResponseData(ShareStateCodec.encode(results)));
    }

    private static EnvelopeResponseData refusal(Errors error) {
        return new EnvelopeResponseData().setErrorCode(error.code());
    }
}
