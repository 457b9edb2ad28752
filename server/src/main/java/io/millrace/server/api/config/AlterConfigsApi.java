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
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.AlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** AlterConfigs, which replaces all of a resource's settings: one that is left out goes back to its default. */
public record AlterConfigsApi(MetadataManager metadata, ResourceTypes types)
        implements GuardedApi<AlterConfigsRequestData, AlterConfigsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.ALTER_CONFIGS, 0, 2);
    }

    @Override
    public ApiGuard<AlterConfigsRequestData, AlterConfigsResponseData> guard() {
        return new RequestItems<>(AlterConfigsRequestData::resources, AlterConfigsApi::refuse)
                .eachNeeds((resource, access) -> ResourceTypes.checkChange(
                        access,
                        resource.resourceType(),
                        resource.resourceName(),
                        resource.configs().stream()
                                .map(setting -> Map.entry(setting.name(), Optional.ofNullable(setting.value())))));
    }

    @Override
    public CompletableFuture<AlterConfigsResponseData> handle(AlterConfigsRequestData request, RequestContext context) {
        List<Change> changes = request.resources().stream()
                .map(resource -> new Change(resource.resourceType(), resource.resourceName(), alteration -> {
                    alteration.clear();
                    resource.configs().forEach(setting -> alteration.set(setting.name(), setting.value()));
                }))
                .toList();
        return new ConfigUpdates(metadata, types, request.validateOnly())
                .apply(changes, (change, refusal) -> answer(change.type(), change.name(), refusal))
                .thenApply(new AlterConfigsResponseData()::setResponses);
    }

    private static AlterConfigsResourceResponse answer(byte type, String name, Optional<ApiError> refusal) {
        return new AlterConfigsResourceResponse()
                .setResourceType(type)
                .setResourceName(name)
                .setErrorCode(refusal.map(ApiError::code).orElse(Errors.NONE.code()))
                .setErrorMessage(refusal.map(ApiError::getMessage).orElse(null));
    }

    private static void refuse(AlterConfigsResource resource, Errors error, AlterConfigsResponseData reply) {
        reply.responses()
                .add(answer(resource.resourceType(), resource.resourceName(), Optional.of(new ApiError(error))));
    }
}
