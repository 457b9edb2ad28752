package io.millrace.server.http.api;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.client.Caller;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Quote;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.def.ConfigSynonym;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterConfigsResource;
import org.apache.kafka.common.message.IncrementalAlterConfigsRequestData.AlterableConfig;
import org.apache.kafka.common.message.IncrementalAlterConfigsResponseData;

/** Showing and changing the settings of a topic, of one broker, and of all brokers. */
record ConfigRoutes(ClusterClient client, BrokerConfig config) {
    private static final byte TOPIC_TYPE = 2;
    private static final byte BROKER_TYPE = 4;
    private static final byte SET = 0;
    private static final byte DELETE = 1;

    /** @param nodeId the broker that answers for it */
    private record Resource(byte type, String name, int nodeId) {}

    CompletableFuture<Response> showTopic(RouteRequest request) {
        Fields query = request.query();
        String name = request.segment("topic");
        request.caller().require(Operation.DESCRIBE_CONFIGS, ResourceType.TOPIC, name);
        return existing(name, query).thenCompose(topic -> show(new Resource(TOPIC_TYPE, name, client.nodeId())));
    }

    CompletableFuture<Response> changeTopic(RouteRequest request) {
        String name = request.segment("topic");
        request.caller().require(Operation.ALTER_CONFIGS, ResourceType.TOPIC, name);
        Fields body = request.body("config", "dry_run", "topic_id");
        return existing(name, body)
                .thenCompose(topic -> change(
                        new Resource(TOPIC_TYPE, name, client.nodeId()),
                        body,
                        changes ->
                                new RetentionLosses(client, config).ofTopic(topic, changed(topic.configs(), changes))));
    }

    CompletableFuture<Response> showBroker(RouteRequest request) {
        request.query();
        request.caller().require(Operation.DESCRIBE_CONFIGS, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
        return show(brokerOf(request));
    }

    CompletableFuture<Response> changeBroker(RouteRequest request) {
        request.caller().require(Operation.ALTER_CONFIGS, ResourceType.CLUSTER, ResourceType.CLUSTER_NAME);
        Resource broker = brokerOf(request);
        var scope = new ConfigScope(ConfigScope.Kind.BROKER, broker.name());
        return change(
                broker,
                request.body("config", "dry_run"),
                changes -> completedFuture(new RetentionLosses(client, config)
                        .ofBrokers(scope, changed(client.image().configs(scope), changes))));
    }

    /** The rights to a topic's settings do not include Describe, but do tell whether it exists. */
    private CompletableFuture<Topic> existing(String name, Fields fields) {
        return TopicRoutes.find(client.as(Caller.BROKER), name, fields);
    }

    private Resource brokerOf(RouteRequest request) {
        String id = request.segment("id");
        if (id.equals("default")) return new Resource(BROKER_TYPE, "", client.nodeId());
        return client.image().brokers().admitted().stream()
                .filter(broker -> id.equals(Integer.toString(broker.nodeId())))
                .map(broker -> new Resource(BROKER_TYPE, id, broker.nodeId()))
                .findFirst()
                .orElseThrow(() -> new HttpError(
                        404,
                        "unknown_broker",
                        "id",
                        "The cluster has no broker " + Quote.of(id)
                                + ". Give an id that GET /brokers lists, or default."));
    }

    private CompletableFuture<Response> show(Resource resource) {
        var request = new DescribeConfigsRequestData()
                .setIncludeDocumentation(true)
                .setResources(List.of(new DescribeConfigsResource()
                        .setResourceType(resource.type())
                        .setResourceName(resource.name())
                        .setConfigurationKeys(null)));
        return client.send(resource.nodeId(), request, DescribeConfigsResponseData.class)
                .thenApply(reply -> {
                    var result = reply.results().get(0);
                    ClusterError.check(result.errorCode(), result.errorMessage());
                    return Response.ok(
                            JsonObject.of("settings", result.configs().stream().map(ConfigRoutes::toJson)));
                });
    }

    private static JsonObject toJson(DescribeConfigsResourceResult setting) {
        String source = Stream.of(ConfigSynonym.Source.values())
                .filter(each -> each.id() == setting.configSource())
                .map(each -> each.name().toLowerCase(Locale.ROOT))
                .findFirst()
                .orElse("unknown");
        return JsonObject.of("name", setting.name())
                .with("value", setting.value())
                .with("source", source)
                .with("read_only", setting.readOnly())
                .with("secret", setting.isSensitive())
                .with("doc", setting.documentation());
    }

    /** The change is validated first, so that what it would delete is worked out from values that are sound. */
    private CompletableFuture<Response> change(
            Resource resource,
            Fields body,
            Function<Map<String, Optional<String>>, CompletableFuture<List<String>>> lossesOf) {
        Map<String, Optional<String>> changes = new TreeMap<>();
        body.get("config")
                .entries()
                .forEach((name, value) ->
                        changes.put(name, value.isNull() ? Optional.empty() : Optional.of(value.scalar())));
        if (changes.isEmpty())
            throw HttpError.invalid("config", "is empty. Give a value for each setting, or null to remove one.");
        boolean dryRun = body.flag("dry_run");
        return alter(resource, changes, /* validateOnly= */ true)
                .thenCompose(valid -> lossesOf.apply(changes))
                .thenCompose(losses -> (dryRun
                                ? CompletableFuture.allOf()
                                : alter(resource, changes, /* validateOnly= */ false))
                        .thenApply(done ->
                                Response.ok(JsonObject.of("changed", !dryRun).with("losses", losses))));
    }

    private CompletableFuture<Void> alter(
            Resource resource, Map<String, Optional<String>> changes, boolean validateOnly) {
        var altered =
                new AlterConfigsResource().setResourceType(resource.type()).setResourceName(resource.name());
        changes.forEach((name, value) -> altered.configs()
                .add(new AlterableConfig()
                        .setName(name)
                        .setConfigOperation(value.isPresent() ? SET : DELETE)
                        .setValue(value.orElse(null))));
        var request = new IncrementalAlterConfigsRequestData().setValidateOnly(validateOnly);
        request.resources().add(altered);
        return client.send(resource.nodeId(), request, IncrementalAlterConfigsResponseData.class)
                .thenAccept(reply -> {
                    var result = reply.responses().get(0);
                    ClusterError.check(result.errorCode(), result.errorMessage());
                });
    }

    private static Map<String, String> changed(Map<String, String> settings, Map<String, Optional<String>> changes) {
        Map<String, String> result = new HashMap<>(settings);
        changes.forEach((name, value) ->
                result.compute(name, (same, old) -> value.map(String::strip).orElse(null)));
        return result;
    }
}
