package io.millrace.wire.peer;

import io.millrace.wire.api.ApiSpec;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;

/** The request versions that another broker serves. */
public record PeerVersions(ApiVersionsResponseData reply) {
    /** Asks in version 0, which every broker reads. */
    public static CompletableFuture<PeerVersions> ask(PeerConnection connection, Duration timeout) {
        return connection.send(
                new ApiVersionsRequestData(), (short) 0, timeout, ApiVersionsResponseData.class, PeerVersions::new);
    }

    /** The newest version that both sides know. */
    public OptionalInt newestOf(ApiSpec ours) {
        if (!ours.isAdvertised()) return OptionalInt.of(ours.newestVersion());
        ApiVersion theirs = reply.apiKeys().find(ours.key().id);
        if (theirs == null) return OptionalInt.empty();
        int newest = Math.min(ours.newestVersion(), theirs.maxVersion());
        return newest >= theirs.minVersion() && ours.serves(newest) ? OptionalInt.of(newest) : OptionalInt.empty();
    }
}
