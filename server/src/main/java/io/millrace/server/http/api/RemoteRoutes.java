package io.millrace.server.http.api;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.remote.RemoteCheck;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.topic.TopicRestore;
import io.millrace.server.common.Futures;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.RemoteSettings;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.http.Route;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.tier.BucketCatalog;
import io.millrace.server.replica.tier.BucketJobs;
import io.millrace.server.replica.tier.RemoteTopic;
import io.millrace.server.replica.tier.TierManager;
import io.millrace.server.security.access.Access;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;

/** Lists, checks and restores the topics in the bucket, whichever cluster wrote them. */
public record RemoteRoutes(TierManager tiers, MetadataManager metadata, BrokerConfig config) {
    private static final int TOPICS_PER_PAGE = 100;
    private static final Duration CHECK_TIME = Duration.ofSeconds(5);
    private static final Pattern TIER_ID = Pattern.compile("[\\w-][\\w.-]{0,99}");

    public List<Route> routes() {
        return List.of(
                Route.get("/remote/topics", this::list),
                Route.get("/remote/topics/{id}/partitions/{partition}/verify", this::verify),
                Route.post("/remote/topics/{id}/restore", this::restore));
    }

    private CompletableFuture<Response> list(RouteRequest request) {
        String after = request.query("after").find("after").map(Value::text).orElse("");
        Access access = request.caller().access();
        return answer(tiers.download(() -> {
            List<BucketCatalog.Entry> rest = catalog().topics().stream()
                    .filter(entry -> entry.tierId().compareTo(after) > 0)
                    .toList();
            List<JsonObject> rows = new ArrayList<>();
            for (BucketCatalog.Entry entry : rest.subList(0, Math.min(rest.size(), TOPICS_PER_PAGE))) {
                RemoteTopic topic = catalog().read(entry);
                if (!access.mayDescribeTopic(topic.name())) continue;
                rows.add(identity(topic)
                        .with("partition_count", topic.partitions())
                        .with("replication_factor", topic.replicationFactor())
                        .with("version", entry.version())
                        .with("in_cluster", metadata.image().tiers().isLive(topic.tierId())));
            }
            return JsonObject.of("topics", rows)
                    .with(
                            "next",
                            rest.size() > TOPICS_PER_PAGE
                                    ? rest.get(TOPICS_PER_PAGE - 1).tierId()
                                    : null);
        }));
    }

    /** Against the committed manifest if the topic is this cluster's, and otherwise against the one that a restore would take. */
    private CompletableFuture<Response> verify(RouteRequest request) {
        long from = request.query("from")
                .find("from")
                .map(offset -> offset.number(0, Long.MAX_VALUE))
                .orElse(0L);
        int partition = Value.of("partition", request.segment("partition")).integer(0, Topic.MAX_PARTITIONS - 1);
        return answer(find(request)
                .thenCompose(topic -> tiers.download(() -> {
                    if (partition >= topic.partitions())
                        throw HttpError.invalid("partition", "must be below " + topic.partitions() + ".");
                    RemoteFolder folder = catalog().folder(topic.tierId(), partition);
                    ReplicaTier tier = ReplicaTier.of(metadata.image(), new TopicIdPartition(topic.id(), partition));
                    ManifestSummary manifest =
                            tier != null && tier.topic().tierId().equals(topic.tierId()) && !tier.isUnknown()
                                    ? tier.stored()
                                    : folder.newestManifest();
                    long deadlineNs = System.nanoTime() + CHECK_TIME.toNanos();
                    RemoteCheck check = RemoteCheck.run(
                            folder, manifest.manifest(), from, () -> System.nanoTime() - deadlineNs > 0);
                    return range(partition, manifest)
                            .with("segments", check.segments())
                            .with("size_bytes", check.sizeBytes())
                            .with("records", check.records())
                            .with("problems", check.problems())
                            .with("next", check.nextOffset() < 0 ? null : check.nextOffset());
                })));
    }

    private CompletableFuture<Response> restore(RouteRequest request) {
        Fields body = request.body("replication_factor", "config", "dry_run", "force");
        Map<String, String> overrides = new TreeMap<>();
        body.find("config")
                .map(Value::entries)
                .orElse(Map.of())
                .forEach((name, value) -> overrides.put(name, value.scalar()));
        int replicas = body.integer("replication_factor", 1, Short.MAX_VALUE, 0);
        var wish = new TopicRestore.Wish(replicas, overrides, body.flag("dry_run"), body.flag("force"));
        Access access = request.caller().access();
        return answer(find(request).thenCompose(topic -> {
            if (!access.allowsOnCluster(Operation.CREATE)
                    && !access.allows(Operation.CREATE, ResourceType.TOPIC, topic.name())) {
                throw new HttpError(
                        403, "topic_authorization_failed", "Restoring a topic needs Create on it, or on the cluster.");
            }

            return new TopicRestore(tiers, metadata, config, topic, wish)
                    .run()
                    .thenApply(result -> identity(topic)
                            .with("restored", result.isRestored())
                            .with("partitions", ranges(result.manifests())));
        }));
    }

    private CompletableFuture<RemoteTopic> find(RouteRequest request) {
        String tierId = request.segment("id");
        Access access = request.caller().access();
        return tiers.download(
                () -> (TIER_ID.matcher(tierId).matches() ? catalog().find(tierId) : Optional.<RemoteTopic>empty())
                        .filter(topic -> access.mayDescribeTopic(topic.name()))
                        .orElseThrow(() -> new HttpError(
                                404,
                                "unknown_remote_topic",
                                "The bucket has no topic with that id. GET /remote/topics lists them.")));
    }

    private CompletableFuture<Response> answer(CompletableFuture<JsonObject> reply) {
        return reply.handle((json, failure) -> {
            if (failure == null) return Response.ok(json);
            Throwable cause = Futures.unwrap(failure);
            String message = String.valueOf(cause.getMessage());
            if (!RemoteSettings.isOn(config)) throw new HttpError(409, "no_remote_storage", message);
            if (cause instanceof IOException)
                throw new HttpError(503, "remote_storage_failed", BucketJobs.describe(cause));
            if (cause instanceof MetadataUnavailable) throw new HttpError(503, "request_timed_out", message);
            if (cause instanceof InvalidSetting) throw new HttpError(400, "invalid_config", "config", message);
            if (cause instanceof ApiError refusal) {
                throw new HttpError(
                        refusal.error() == Errors.TOPIC_ALREADY_EXISTS ? 409 : 400,
                        refusal.error().name().toLowerCase(Locale.ROOT),
                        message);
            }
            throw new CompletionException(cause);
        });
    }

    private BucketCatalog catalog() {
        return new BucketCatalog(tiers.bucket());
    }

    private static JsonObject identity(RemoteTopic topic) {
        return JsonObject.of("id", topic.tierId())
                .with("name", topic.name())
                .with("topic_id", topic.id().toString());
    }

    private static List<JsonObject> ranges(List<ManifestSummary> manifests) {
        return IntStream.range(0, manifests.size())
                .mapToObj(index -> range(index, manifests.get(index)))
                .toList();
    }

    private static JsonObject range(int partition, ManifestSummary manifest) {
        return JsonObject.of("partition", partition)
                .with("start_offset", manifest.startOffset())
                .with("end_offset", manifest.endOffset())
                .with("remote_bytes", manifest.sizeBytes())
                .with("max_timestamp", manifest.maxTimestamp() < 0 ? null : manifest.maxTimestamp());
    }
}
