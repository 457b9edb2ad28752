package io.millrace.server.http.api;

import static io.millrace.coordinator.acl.Operation.READ;
import static io.millrace.coordinator.acl.ResourceType.GROUP;
import static io.millrace.coordinator.acl.ResourceType.TOPIC;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.queue.Job;
import io.millrace.server.client.queue.JobAcknowledger;
import io.millrace.server.client.queue.JobReceipt;
import io.millrace.server.client.queue.JobReceiver;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.Futures;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.QueueConfig;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/** Working on a queue's jobs. Neither route keeps any state on this broker, so each call may go to another. */
record JobRoutes(ClusterClient client, BrokerConfig config) {
    private static final int DEFAULT_WAIT_MS = 2000;
    private static final int MAX_JOBS = 10_000;

    CompletableFuture<Response> receive(RouteRequest request) {
        Fields body = request.body("group_id", "topic", "max_records", "max_bytes", "wait_ms", "encoding");
        String groupId = ConsumerRoutes.groupIdOf(body);
        String name = body.get("topic").name(TopicAdmin.MAX_NAME_CHARS);
        ReadOptions options = ReadOptions.of(body, DEFAULT_WAIT_MS);
        var limits = new ReadLimits(
                options.limits().maxBytes(),
                body.cappedAt("max_records", 1, MAX_JOBS, 1),
                options.limits().asText());
        request.caller().require(READ, GROUP, groupId);
        request.caller().require(READ, TOPIC, name);
        var lost = new CompletableFuture<Void>();
        request.onLost(() -> lost.complete(null));
        return new TopicAdmin(client)
                .find(name, "topic")
                .thenCompose(topic -> {
                    var receiver = new JobReceiver(client, groupId, topic, TopicPartition.allOf(topic), limits);
                    receiver.stopWaitingIf(() -> lost.isDone() || request.isInputShutdown());
                    return receiver.receive(options.maxWait());
                })
                .thenApply(jobs -> {
                    List<JobReceipt> receipts = Job.receiptsOf(jobs);
                    var unused = lost.thenCompose(
                            gone -> new JobAcknowledger(client).acknowledgeQuietly(receipts, AcknowledgeType.RETURN));
                    return Response.ok(JsonObject.of(
                                    "records",
                                    jobs.stream()
                                            .map(job -> options.toJson(job.item())
                                                    .with(
                                                            "delivery_count",
                                                            job.receipt().deliveryCount())
                                                    .with(
                                                            "receipt",
                                                            job.receipt().encode())))
                            .with(
                                    "lock_ms",
                                    QueueConfig.of(config, client.image(), groupId)
                                            .lockDurationMs()));
                });
    }

    CompletableFuture<Response> acknowledge(RouteRequest request) {
        Fields body = request.body("receipt", "receipts", "action");
        body.allowOneOf("receipt", "receipts");
        Optional<List<Value>> several = body.find("receipts").map(Value::items);
        List<JobReceipt> receipts = several.orElseGet(() -> List.of(body.get("receipt"))).stream()
                .map(value -> JobReceipt.decode(value.text())
                        .orElseThrow(() -> value.mustBe("a receipt from /receive, as it came")))
                .toList();
        String action = body.find("action")
                .map(value -> value.oneOf("accept", "release", "reject", "renew"))
                .orElse("accept");
        receipts.stream()
                .map(JobReceipt::groupId)
                .distinct()
                .forEach(groupId -> request.caller().require(READ, GROUP, groupId));
        List<CompletableFuture<Void>> outcomes = new JobAcknowledger(client)
                .acknowledge(receipts, AcknowledgeType.valueOf(action.toUpperCase(Locale.ROOT)));
        if (several.isEmpty()) return outcomes.get(0).thenApply(done -> Response.ok(JsonObject.of("acknowledged", 1)));
        return Futures.forEach(
                        outcomes,
                        outcome -> outcome.handle(
                                (done, failure) -> Optional.ofNullable(failure).map(JobRoutes::refusalOf)))
                .thenApply(JobRoutes::batch);
    }

    /** The status and message are those of the first failure, and {@code results} has every receipt's outcome. */
    private static Response batch(List<Optional<HttpError>> refusals) {
        Stream<JsonObject> results =
                refusals.stream().map(refusal -> refusal.map(HttpError::toJson).orElseGet(JsonObject::new));
        return refusals.stream()
                .flatMap(Optional::stream)
                .findFirst()
                .map(first -> Response.json(first.status(), first.toJson().with("results", results)))
                .orElseGet(() -> Response.ok(JsonObject.of("acknowledged", refusals.size())));
    }

    private static HttpError refusalOf(Throwable failure) {
        return HttpError.errorOf(failure).orElseThrow(() -> new CompletionException(failure));
    }
}
