package io.millrace.server.api.admin;

import io.millrace.coordinator.metadata.Metadata;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.AlterConfigsRequestData;
import org.apache.kafka.common.message.AlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.AlterConfigsResponseData;
import org.apache.kafka.common.message.AlterConfigsResponseData.AlterConfigsResourceResponse;
import org.apache.kafka.common.protocol.ApiKeys;

/** AlterConfigs, which replaces all of a resource's settings: one that is left out goes back to its default. */
record AlterConfigsApi(Metadata metadata, ResourceTypes types)
        implements Api<AlterConfigsRequestData, AlterConfigsResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.ALTER_CONFIGS, 0, 2);
    }

    @Override
    public CompletableFuture<AlterConfigsResponseData> handle(AlterConfigsRequestData request, Call call) {
        var distinct = new Distinct<>(
                request.resources(), resource -> List.of(resource.resourceType(), resource.resourceName()));
        Edits.Plan<AlterConfigsResource, AlterConfigsResourceResponse> plan = (resource, image, draft) -> {
            distinct.checkNamedOnce(resource);
            var alteration = new Alteration(types.of(resource.resourceType()), resource.resourceName(), image, draft);
            alteration.clear();
            resource.configs().forEach(setting -> alteration.set(setting.name(), setting.value()));
            alteration.finish(request.validateOnly());
            return answer(resource).setErrorMessage(null);
        };
        return Edits.apply(
                        metadata,
                        distinct.items(),
                        plan,
                        (resource, refusal) ->
                                answer(resource).setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()))
                .thenApply(new AlterConfigsResponseData()::setResponses);
    }

    private static AlterConfigsResourceResponse answer(AlterConfigsResource resource) {
        return new AlterConfigsResourceResponse()
                .setResourceType(resource.resourceType())
                .setResourceName(resource.resourceName());
    }
}
