package io.millrace.wire.server;

import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.RequestContext;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.message.ApiVersionsResponseData.FinalizedFeatureKey;
import org.apache.kafka.common.message.ApiVersionsResponseData.SupportedFeatureKey;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;

/**
 * ApiVersions. v3 adds the client's software and the features, v4 features whose lowest level is 0, and v5 the broker
 * that the client meant to reach (KIP-1242).
 */
final class ApiVersionsApi implements Api<ApiVersionsRequestData, ApiVersionsResponseData> {
    private static final ApiSpec SPEC = new ApiSpec(ApiKeys.API_VERSIONS, 0, 5);
    private static final Pattern SOFTWARE = Pattern.compile("\\p{Alnum}([\\p{Alnum}.-]*\\p{Alnum})?");
    private static final int NO_NODE = -1;

    private final List<ApiSpec> specs;
    private final String clusterId;
    private final int nodeId;
    private final Supplier<AdvertisedFeatures> features;

    ApiVersionsApi(List<ApiSpec> others, String clusterId, int nodeId, Supplier<AdvertisedFeatures> features) {
        this.specs = Stream.concat(others.stream(), Stream.of(SPEC))
                .filter(ApiSpec::isAdvertised)
                .sorted(Comparator.comparingInt(spec -> spec.key().id))
                .toList();
        this.clusterId = clusterId;
        this.nodeId = nodeId;
        this.features = features;
    }

    /** The answer to a version not in {@code spec}. It is written as v0, which every client can read (KIP-511). */
    static ApiVersionsResponseData unsupportedVersion(ApiSpec spec) {
        var reply = new ApiVersionsResponseData().setErrorCode(Errors.UNSUPPORTED_VERSION.code());
        reply.apiKeys().add(advertised(spec));
        return reply;
    }

    @Override
    public ApiSpec spec() {
        return SPEC;
    }

    @Override
    public CompletableFuture<ApiVersionsResponseData> handle(ApiVersionsRequestData request, RequestContext context) {
        Errors refusal = check(request, context.version());
        return CompletableFuture.completedFuture(
                refusal == Errors.NONE
                        ? describe(context.version())
                        : new ApiVersionsResponseData().setErrorCode(refusal.code()));
    }

    private Errors check(ApiVersionsRequestData request, short version) {
        if (version >= 3
                && !(SOFTWARE.matcher(request.clientSoftwareName()).matches()
                        && SOFTWARE.matcher(request.clientSoftwareVersion()).matches())) {
            return Errors.INVALID_REQUEST;
        }
        boolean namesCluster = request.clusterId() != null;
        if (namesCluster != (request.nodeId() != NO_NODE)) return Errors.INVALID_REQUEST;
        if (namesCluster && !(clusterId.equals(request.clusterId()) && nodeId == request.nodeId())) {
            return Errors.REBOOTSTRAP_REQUIRED;
        }
        return Errors.NONE;
    }

    private ApiVersionsResponseData describe(short version) {
        AdvertisedFeatures current = features.get();
        var reply = new ApiVersionsResponseData().setFinalizedFeaturesEpoch(current.epoch());
        for (ApiSpec spec : specs) reply.apiKeys().add(advertised(spec));
        for (AdvertisedFeature feature : current.all()) {
            // Clients from before v4 throw on a lowest level of 0 (KAFKA-17011).
            if (version >= 4 || feature.minLevel() > 0) {
                reply.supportedFeatures()
                        .add(new SupportedFeatureKey()
                                .setName(feature.name())
                                .setMinVersion((short) feature.minLevel())
                                .setMaxVersion((short) feature.maxLevel()));
            }
            if (feature.finalizedLevel() > 0) {
                reply.finalizedFeatures()
                        .add(new FinalizedFeatureKey()
                                .setName(feature.name())
                                .setMinVersionLevel((short) feature.finalizedLevel())
                                .setMaxVersionLevel((short) feature.finalizedLevel()));
            }
        }
        return reply;
    }

    private static ApiVersion advertised(ApiSpec spec) {
        // Older librdkafka silently stops compressing unless Produce is advertised from v0 (KAFKA-18659).
        int oldestVersion = spec.key() == ApiKeys.PRODUCE ? 0 : spec.oldestVersion();
        return new ApiVersion()
                .setApiKey(spec.key().id)
                .setMinVersion((short) oldestVersion)
                .setMaxVersion((short) spec.newestVersion());
    }
}
