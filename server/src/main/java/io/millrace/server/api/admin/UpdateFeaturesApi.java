package io.millrace.server.api.admin;

import io.millrace.coordinator.acl.Operation;
import io.millrace.server.access.Guard;
import io.millrace.server.access.GuardedApi;
import io.millrace.server.access.Need;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import io.millrace.wire.server.Feature;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.UpdateFeaturesRequestData;
import org.apache.kafka.common.message.UpdateFeaturesRequestData.FeatureUpdateKey;
import org.apache.kafka.common.message.UpdateFeaturesResponseData;
import org.apache.kafka.common.message.UpdateFeaturesResponseData.UpdatableFeatureResult;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/** UpdateFeatures. A release has each feature at one level, so only a request for that level succeeds. */
record UpdateFeaturesApi(List<Feature> features)
        implements GuardedApi<UpdateFeaturesRequestData, UpdateFeaturesResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.UPDATE_FEATURES, 0, 2);
    }

    @Override
    public Guard<UpdateFeaturesRequestData, UpdateFeaturesResponseData> guard() {
        return Guard.whole(
                Need.cluster(Operation.ALTER),
                (request, error) -> new UpdateFeaturesResponseData()
                        .setErrorCode(error.code())
                        .setErrorMessage(error.message()));
    }

    @Override
    public CompletableFuture<UpdateFeaturesResponseData> handle(UpdateFeaturesRequestData request, Call call) {
        var response = new UpdateFeaturesResponseData().setErrorMessage(null);
        try {
            request.featureUpdates().forEach(this::checkInForce);
            request.featureUpdates()
                    .forEach(update -> response.results()
                            .add(new UpdatableFeatureResult()
                                    .setFeature(update.feature())
                                    .setErrorMessage(null)));
        } catch (Refusal refusal) {
            response.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage());
        }
        return CompletableFuture.completedFuture(response);
    }

    private void checkInForce(FeatureUpdateKey update) {
        int level = features.stream()
                .filter(feature -> feature.name().equals(update.feature()))
                .mapToInt(Feature::finalizedLevel)
                .findFirst()
                .orElse(0);
        if (update.maxVersionLevel() != level) {
            throw new Refusal(
                    Errors.INVALID_UPDATE_VERSION,
                    "Feature levels come with the Millrace release and cannot be changed. This one has level " + level
                            + " of " + update.feature() + ".");
        }
    }
}
