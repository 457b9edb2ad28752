package io.millrace.server.api.config;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.config.ConfigUpdates.Change;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.security.access.RequestItems;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** IncrementalAlterConfigs, which changes only the settings that it names. */
public record IncrementalAlterConfigsApi(MetadataManager metadata, ResourceTypes types)
        implements GuardedApi<IncrementalAlterConfigsRequestData, IncrementalAlterConfigsResponseData> {
    private static final byte SET = 0;
    private static final byte DELETE = 1;
    private static final byte APPEND = 2;
    private static final byte SUBTRACT = 3;

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.INCREMENTAL_ALTER_CONFIGS, 0, 1);
    }

    @Override
    public ApiGuard<IncrementalAlterConfigsRequestData, IncrementalAlterConfigsResponseData> guard() {
        return new RequestItems<>(IncrementalAlterConfigsRequestData::resources, IncrementalAlterConfigsApi::refuse)
                .eachNeeds((resource, access) -> ResourceTypes.checkChange(
                        access,
                        resource.resourceType(),
                        resource.resourceName(),
                        resource.configs().stream()
                                .map(change -> Map.entry(change.name(), Optional.ofNullable(change.value())))));
    }

    @Override
    public CompletableFuture<IncrementalAlterConfigsResponseData> handle(
            IncrementalAlterConfigsRequestData request, RequestContext context) {
        List<Change> changes = request.resources().stream()
                .map(resource -> new Change(
                        resource.resourceType(),
                        resource.resourceName(),
                        alteration -> resource.configs().forEach(change -> apply(change, alteration))))
                .toList();
        return new ConfigUpdates(metadata, types, request.validateOnly())
                .apply(changes, (change, refusal) -> answer(change.type(), change.name(), refusal))
                .thenApply(new IncrementalAlterConfigsResponseData()::setResponses);
    }

    private static void apply(AlterableConfig change, ConfigAlteration alteration) {
        switch (change.configOperation()) {
            case SET -> alteration.set(change.name(), change.value());
            case DELETE -> alteration.delete(change.name());
            case APPEND -> alteration.append(change.name(), change.value());
            case SUBTRACT -> alteration.subtract(change.name(), change.value());
            default ->
                throw new ApiError(
                        Errors.INVALID_REQUEST, "There is no operation " + change.configOperation() + " on a setting.");
        }
    }

    private static AlterConfigsResourceResponse answer(byte type, String name, Optional<ApiError> refusal) {
        return new AlterConfigsResourceResponse()
                .setResourceType(type)
                .setResourceName(name)
                .setErrorCode(refusal.map(ApiError::code).orElse(Errors.NONE.code()))
                .setErrorMessage(refusal.map(ApiError::getMessage).orElse(null));
    }

    private static void refuse(AlterConfigsResource resource, Errors error, IncrementalAlterConfigsResponseData reply) {
        reply.responses()
                .add(answer(resource.resourceType(), resource.resourceName(), Optional.of(new ApiError(error))));
    }
}
