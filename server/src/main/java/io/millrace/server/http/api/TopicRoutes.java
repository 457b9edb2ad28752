package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.DESCRIBE_CONFIGS;
import static io.millrace.coordinator.acl.ResourceType.TOPIC;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.LinkedTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.common.Futures;
import io.millrace.server.common.Quote;
import io.millrace.server.common.TierStatus;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.server.node.history.HistorySample;
import io.millrace.server.node.history.Traffic;
import io.millrace.server.replica.ReplicaTier;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.CreateTopicsResponseData.CreatableTopicResult;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Creating, listing, describing and deleting topics. */
record TopicRoutes(ClusterClient client, TopicDefaults defaults, ClusterHistory history) {
    private static final int DEFAULT_LIMIT = 1000;
    private static final int BROKERS_DEFAULT = -1;

    /** Offsets and sizes from the partitions' leaders. A partition that has no leader is missing. */
    private record Figures(
            Map<TopicPartition, Long> starts, Map<TopicPartition, Long> ends, Map<TopicPartition, Long> sizes) {}

    CompletableFuture<Response> create(RouteRequest request) {
        Fields body = request.body("name", "partitions", "replication_factor", "config");
        var topic = new CreatableTopic()
                .setName(body.get("name").name(TopicAdmin.MAX_NAME_CHARS))
                .setNumPartitions(body.integer("partitions", 1, Topic.MAX_PARTITIONS, BROKERS_DEFAULT))
                .setReplicationFactor((short) body.integer("replication_factor", 1, Short.MAX_VALUE, BROKERS_DEFAULT));
        body.find("config")
                .map(Value::entries)
                .orElse(Map.of())
                .forEach((name, value) -> topic.configs()
                        .add(new CreatableTopicConfig().setName(name).setValue(value.scalar())));
        return new TopicAdmin(client)
                .create(topic)
                .exceptionallyCompose(failure -> failedFuture(blame(failure)))
                .thenApply(created ->
                        Response.json(201, describeNew(created)).withHeader("Location", "/topics/" + created.name()));
    }

    CompletableFuture<Response> delete(RouteRequest request) {
        Fields query = request.query("topic_id");
        String name = request.segment("topic");
        CompletableFuture<?> checked =
                query.find("topic_id").isPresent() ? find(client, name, query) : completedFuture(name);
        return checked.thenCompose(same -> new TopicAdmin(client).delete(name))
                .thenApply(deleted -> Response.ok(JsonObject.of("deleted", name)));
    }

    /** The topic of this name. With a {@code topic_id} among the fields, one that has since taken the name does not count. */
    static CompletableFuture<Topic> find(ClusterClient client, String name, Fields fields) {
        Optional<String> id = fields.find("topic_id").map(Value::scalar);
        if (id.isEmpty()) return new TopicAdmin(client).find(name, "topic");
        client.caller().require(Operation.DESCRIBE, TOPIC, name);
        return client.currentTopic(name)
                .thenApply(found -> found.filter(topic -> topic.id().toString().equals(id.get()))
                        .orElseThrow(() -> new HttpError(
                                404,
                                "unknown_topic",
                                "topic",
                                "No such topic: " + Quote.of(name) + " has been deleted"
                                        + (found.isPresent() ? ", and another has taken its name." : "."))));
    }

    /** The one that {@code partition} names, or else all. */
    static List<TopicPartition> partitionsOf(Topic topic, Fields fields) {
        Optional<Integer> index = fields.find("partition").map(value -> value.integer(0, Integer.MAX_VALUE));
        if (index.isEmpty()) return TopicPartition.allOf(topic);
        TopicAdmin.requirePartition(topic, index.get(), "partition");
        return List.of(new TopicPartition(topic.name(), index.get()));
    }

    CompletableFuture<Response> list(RouteRequest request, StoreHealth store) {
        Fields query = request.query("search", "after", "limit", "stats", "sort", "skip");
        MetadataImage image = client.image();
        var asked = Page.Query.of(query, DEFAULT_LIMIT);
        List<Topic> visible = new TopicAdmin(client).visibleIn(image);
        boolean withStats = query.flag("stats");
        HistorySample recent = history.current();
        var found = Page.isSliced(query)
                ? sorted(asked.matching(visible, Topic::name), query, recent)
                        .thenApply(all -> Page.slice(all, query, asked.limit()))
                : completedFuture(asked.cut(visible, Topic::name));
        return found.thenCompose(page -> {
            if (!withStats) return completedFuture(listing(page, topic -> summary(topic, image, store)));
            return figuresOf(partitionsOf(page.items()))
                    .thenApply(figures -> listing(
                            page,
                            topic -> HistoryRoutes.withTraffic(
                                    withTotals(summary(topic, image, store), topic, figures),
                                    recent.traffic(topic.id()))));
        });
    }

    /** The largest first, and last those whose figure is unknown. Internal topics are not among the busiest. */
    private CompletableFuture<List<Topic>> sorted(List<Topic> topics, Fields query, HistorySample recent) {
        return switch (query.oneOf("sort", "name", "size", "traffic")) {
            case "size" ->
                new LogQueries(client)
                        .sizes(partitionsOf(topics))
                        .thenApply(sizes -> Page.largestFirst(
                                topics,
                                topic -> Objects.requireNonNullElse(sum(TopicPartition.allOf(topic), sizes), -1L)));
            case "traffic" ->
                completedFuture(Page.largestFirst(
                        topics,
                        topic -> topic.isInternal()
                                ? -2
                                : recent.traffic(topic.id()).map(Traffic::bytes).orElse(-1.0)));
            default -> completedFuture(topics);
        };
    }

    private static List<TopicPartition> partitionsOf(List<Topic> topics) {
        return topics.stream()
                .flatMap(topic -> TopicPartition.allOf(topic).stream())
                .toList();
    }

    private static Response listing(Page<Topic> page, Function<Topic, JsonObject> row) {
        return Response.ok(page.toJson("topics", page.items().stream().map(row).toList()));
    }

    CompletableFuture<Response> describe(RouteRequest request, StoreHealth store) {
        Fields query = request.query("from", "limit");
        int from = query.integer("from", 0, Topic.MAX_PARTITIONS, 0);
        int limit = Page.limitOf(query, DEFAULT_LIMIT);
        return new TopicAdmin(client).find(request.segment("topic"), "topic").thenCompose(topic -> {
            MetadataImage image = client.image();
            List<TopicPartition> shown =
                    TopicPartition.allOf(topic).stream().skip(from).limit(limit).toList();
            boolean isTiered = image.tiers().of(topic.id()).isPresent();
            var statuses = new LogQueries(client).tiers(isTiered ? shown : List.of());
            return figuresOf(shown).thenCombine(statuses, (figures, tiers) -> {
                boolean seesConfig = client.caller().access().allows(DESCRIBE_CONFIGS, TOPIC, topic.name());
                HistorySample recent = history.current();
                List<JsonObject> rows = shown.stream()
                        .map(partition -> HistoryRoutes.withTraffic(
                                        row(partition, image.partition(topic, partition.index()), figures),
                                        recent.traffic(new TopicIdPartition(topic.id(), partition.index())))
                                .with(
                                        "tier",
                                        tier(
                                                ReplicaTier.of(
                                                        image, new TopicIdPartition(topic.id(), partition.index())),
                                                tiers.get(partition))))
                        .toList();
                return Response.ok(identity(topic, image)
                        .with("stale", store.isFailing())
                        .with("synced", defaults.logConfig(image, topic).isSynced())
                        .with("tiered", isTiered)
                        .with("partition_count", topic.partitionCount())
                        .with(
                                "operations",
                                AclRoutes.namesOf(client.caller().access().authorizedOperations(TOPIC, topic.name())))
                        .with("config", seesConfig ? new TreeMap<>(topic.configs()) : null)
                        .with("partitions", rows)
                        .with("next", from + limit < topic.partitionCount() ? from + limit : null));
            });
        });
    }

    /** CreateTopics gives the counts only with DescribeConfigs, though Describe is enough to look them up. */
    private JsonObject describeNew(CreatableTopicResult created) {
        JsonObject json = JsonObject.of("name", created.name())
                .with("id", created.topicId().toString());
        if (created.topicConfigErrorCode() == Errors.NONE.code())
            return json.with("partitions", created.numPartitions())
                    .with("replication_factor", created.replicationFactor());
        MetadataImage image = client.image();
        Optional<Topic> visible = image.topic(created.topicId())
                .filter(topic -> client.caller().access().mayDescribeTopic(topic.name()));
        return json.with("partitions", visible.map(Topic::partitionCount).orElse(null))
                .with(
                        "replication_factor",
                        visible.map(topic -> image.replicationFactor(topic, 0)).orElse(null));
    }

    private CompletableFuture<Figures> figuresOf(List<TopicPartition> partitions) {
        var logs = new LogQueries(client);
        var starts = logs.starts(partitions);
        var ends = logs.ends(partitions);
        var sizes = logs.sizes(partitions);
        return CompletableFuture.allOf(starts, ends, sizes)
                .thenApply(all -> new Figures(starts.join(), ends.join(), sizes.join()));
    }

    private static JsonObject identity(Topic topic, MetadataImage image) {
        return JsonObject.of("name", topic.name())
                .with("id", topic.id().toString())
                .with("internal", topic.isInternal())
                .with(
                        "link",
                        image.links().copying(topic).map(LinkedTopic::linkName).orElse(null))
                .with("replication_factor", image.replicationFactor(topic, 0));
    }

    private static JsonObject summary(Topic topic, MetadataImage image, StoreHealth store) {
        var health = new PartitionHealth();
        for (int index = 0; index < topic.partitionCount(); index++) health.add(image, topic, index);
        return health.addTo(identity(topic, image), store);
    }

    private static JsonObject withTotals(JsonObject summary, Topic topic, Figures figures) {
        List<TopicPartition> partitions = TopicPartition.allOf(topic);
        Long starts = sum(partitions, figures.starts());
        Long ends = sum(partitions, figures.ends());
        return summary.with("records", starts == null || ends == null ? null : ends - starts)
                .with("produced", ends)
                .with("size_bytes", sum(partitions, figures.sizes()));
    }

    /** Null if a part is unknown, since a total that dips and recovers would look like traffic. */
    private static @Nullable Long sum(List<TopicPartition> partitions, Map<TopicPartition, Long> figures) {
        if (!figures.keySet().containsAll(partitions)) return null;
        return partitions.stream()
                .mapToLong(partition -> figures.getOrDefault(partition, 0L))
                .sum();
    }

    private static JsonObject row(TopicPartition partition, PartitionState state, Figures figures) {
        return JsonObject.of("partition", partition.index())
                .with("leader", state.hasLeader() ? state.leader() : null)
                .with("leader_epoch", state.leaderEpoch())
                .with("replicas", state.replicas())
                .with("isr", state.isr())
                .with("start_offset", figures.starts().get(partition))
                .with("end_offset", figures.ends().get(partition))
                .with("size_bytes", figures.sizes().get(partition));
    }

    /** Null without remote storage. The bucket's figures come from the metadata, and the others from the leader. */
    private @Nullable JsonObject tier(@Nullable ReplicaTier tier, @Nullable TierStatus leader) {
        if (tier == null) return null;
        boolean seesSizes = client.caller().access().allowsOnCluster(Operation.DESCRIBE);
        Optional<ReplicaTier> known = Optional.of(tier).filter(committed -> !committed.isUnknown());
        Optional<TierStatus> status = Optional.ofNullable(leader);
        Optional<TierStatus> figures = status.filter(answered -> known.isPresent());
        return JsonObject.of(
                        "local_start_offset",
                        figures.map(TierStatus::localStartOffset).orElse(null))
                .with("tiered_end_offset", known.map(ReplicaTier::endOffset).orElse(null))
                .with(
                        "local_bytes",
                        figures.filter(any -> seesSizes)
                                .map(TierStatus::localBytes)
                                .orElse(null))
                .with(
                        "remote_bytes",
                        known.filter(any -> seesSizes)
                                .map(committed -> committed.stored().sizeBytes())
                                .orElse(null))
                .with("upload_lag_bytes", figures.map(TierStatus::lagBytes).orElse(null))
                .with(
                        "upload_lag_seconds",
                        figures.map(answered -> answered.lagMs() / 1000.0).orElse(null))
                .with("last_error", status.map(TierStatus::lastError).orElse(null));
    }

    private static Throwable blame(Throwable failure) {
        if (!(Futures.unwrap(failure) instanceof ClientException refusal)) return failure;
        return switch (ClusterError.errorOf(failure)) {
            case INVALID_PARTITIONS, POLICY_VIOLATION -> refusal.about("partitions");
            case INVALID_REPLICATION_FACTOR -> refusal.about("replication_factor");
            case INVALID_CONFIG -> refusal.about("config");
            case INVALID_TOPIC_EXCEPTION, TOPIC_ALREADY_EXISTS -> refusal.about("name");
            default -> refusal;
        };
    }
}
