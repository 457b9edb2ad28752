package io.millrace.server.http.api;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.TopicAdmin;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.client.producer.KeyedProducer;
import io.millrace.server.client.producer.KeyedRequest;
import io.millrace.server.client.producer.NewRecord;
import io.millrace.server.client.producer.RecordMetadata;
import io.millrace.server.common.Futures;
import io.millrace.server.http.RouteRequest;
import io.millrace.server.http.json.Fields;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/**
 * Writes one record, or a batch of them to one topic. The producer batches all users' records, as the broker, so the
 * caller's right to write is settled here, before it gets any.
 */
record ProduceRoute(ClusterClient client, InternalProducer producer, KeyedProducer keyedProducer) {
    private static final Pattern IDEMPOTENCY_KEY = Pattern.compile("[ -~]{1,255}");
    private static final int MAX_HEADERS = 100_000;
    private static final List<String> RECORD_FIELDS =
            List.of("key", "value", "headers", "timestamp", "partition", "key_encoding", "value_encoding");
    private static final String[] BODY_FIELDS = Stream.concat(
                    Stream.of("topic", "topic_id", "acks", "encoding", "records"), RECORD_FIELDS.stream())
            .toArray(String[]::new);
    private static final List<String> HEADER_FIELDS = List.of("key", "value", "value_encoding");

    CompletableFuture<Response> produce(RouteRequest request) {
        Fields body = request.body(BODY_FIELDS);
        String name = body.get("topic").name(TopicAdmin.MAX_NAME_CHARS);
        short acks = acksOf(body);
        Optional<String> key = idempotencyKeyOf(request);
        Encoding encoding = Encoding.of(body, "encoding", Encoding.UTF8);
        Optional<Value> batch = body.find("records");
        if (batch.isPresent()) RECORD_FIELDS.forEach(field -> body.allowOneOf("records", field));
        List<NewRecord> records =
                batch.isEmpty() ? List.of(recordOf(body, encoding)) : recordsOf(batch.get(), encoding);

        int highestPartition = records.stream()
                .mapToInt(record -> requireNonNullElse(record.partition(), 0))
                .max()
                .orElseThrow();
        Function<Topic, CompletableFuture<Response>> write = topic -> {
            // The leader cannot tell a caller's keyed batch from the broker's own.
            if (topic.isInternal()) {
                throw new ClusterError(Errors.INVALID_TOPIC_EXCEPTION, "Only the brokers write to " + name + ".")
                        .about("topic");
            }
            for (int i = 0; i < records.size(); i++) {
                Integer partition = records.get(i).partition();
                if (partition != null)
                    TopicAdmin.requirePartition(
                            topic, partition, batch.isEmpty() ? "partition" : "records[" + i + "].partition");
            }
            Function<List<CompletableFuture<RecordMetadata>>, CompletableFuture<Response>> reply =
                    outcomes -> batch.isEmpty() ? single(outcomes.get(0)) : batch(outcomes);
            if (key.isEmpty()) return reply.apply(producer.send(topic, records, acks));
            var keyed = new KeyedRequest(request.caller().principal(), key.get(), topic.id(), request.rawBody());
            return keyedProducer.send(topic, records, acks, keyed).thenCompose(reply);
        };
        var topics = new TopicAdmin(client);
        if (body.find("topic_id").isPresent()) {
            request.caller().require(Operation.WRITE, ResourceType.TOPIC, name);
            return TopicRoutes.find(client, name, body).thenCompose(write);
        }
        return topics.findForWriting(name, highestPartition, "topic")
                .thenCompose(topic -> write.apply(topic).thenCompose(response -> {
                    // An idempotency key is bound to the topic that it was first sent to.
                    if (response.status() != 404 || key.isPresent()) return completedFuture(response);
                    // The image may have shown a topic that another broker had already deleted and created again.
                    return topics.lookUp(name, highestPartition)
                            .thenCompose(successor -> successor.map(write).orElse(completedFuture(response)));
                }));
    }

    private static Optional<String> idempotencyKeyOf(RouteRequest request) {
        List<String> keys = request.headers(KeyedRequest.HEADER);
        if (keys.isEmpty()) return Optional.empty();
        if (keys.size() == 1 && IDEMPOTENCY_KEY.matcher(keys.get(0)).matches()) return Optional.of(keys.get(0));
        throw HttpError.invalid(
                KeyedRequest.HEADER, "must be one header of 1 to 255 printable ASCII characters, such as a UUID.");
    }

    /** The reply names the offset, so even 0 waits for the leader. */
    private static short acksOf(Fields body) {
        String acks = body.oneOf("acks", "all", "-1", "1", "0");
        return (short) (acks.equals("all") || acks.equals("-1") ? -1 : 1);
    }

    private List<NewRecord> recordsOf(Value batch, Encoding encoding) {
        List<NewRecord> records = new ArrayList<>();
        int headers = 0;
        for (Value item : batch.items()) {
            NewRecord record = recordOf(item.fields(RECORD_FIELDS), encoding);
            headers += record.headers().size();
            if (headers > MAX_HEADERS) {
                throw new HttpError(
                        413,
                        "too_many_items",
                        "records",
                        "records has over " + MAX_HEADERS + " headers in all. Send them in several requests.");
            }
            records.add(record);
        }
        if (records.isEmpty()) throw batch.invalid("is empty. Give at least one record.");
        return records;
    }

    private NewRecord recordOf(Fields fields, Encoding encoding) {
        // A null deletes its key from a compacted topic, so it has to be spelled out.
        boolean tombstone = fields.get("value").isNull();
        return new NewRecord(
                fields.find("partition")
                        .map(value -> value.integer(0, Integer.MAX_VALUE))
                        .orElse(null),
                fields.find("timestamp").map(Value::epochMs).orElseGet(client.loop()::nowEpochMs),
                encoding.read(fields, "key"),
                tombstone ? null : encoding.read(fields, "value"),
                fields.find("headers")
                        .map(headers -> headersOf(headers, encoding))
                        .orElse(List.of()));
    }

    /** An object, or a list as records are read back with, in which a name may repeat. */
    private static List<LogRecord.Header> headersOf(Value headers, Encoding encoding) {
        if (headers.isArray()) {
            return headers.items().stream()
                    .map(item -> item.fields(HEADER_FIELDS))
                    .map(header -> new LogRecord.Header(header.get("key").scalar(), encoding.read(header, "value")))
                    .toList();
        }
        return headers.entries().entrySet().stream()
                .map(header -> new LogRecord.Header(
                        header.getKey(), header.getValue().isNull() ? null : encoding.bytesOf(header.getValue())))
                .toList();
    }

    private CompletableFuture<Response> single(CompletableFuture<RecordMetadata> outcome) {
        return outcome.handleAsync(
                (stored, failure) -> failure == null
                        ? Response.ok(toJson(stored))
                        : refusalOf(failure, "").toResponse(),
                client.loop());
    }

    private CompletableFuture<Response> batch(List<CompletableFuture<RecordMetadata>> outcomes) {
        return Futures.allOf(outcomes).handleAsync((all, anyFailure) -> replyTo(outcomes), client.loop());
    }

    /** The status and message are those of the first failure, and {@code results} has every record's outcome. */
    private static Response replyTo(List<CompletableFuture<RecordMetadata>> outcomes) {
        List<JsonObject> results = new ArrayList<>(outcomes.size());
        List<HttpError> refusals = new ArrayList<>();
        for (CompletableFuture<RecordMetadata> outcome : outcomes) {
            try {
                results.add(toJson(outcome.join()));
            } catch (CompletionException failure) {
                HttpError refusal = refusalOf(failure, "records[" + results.size() + "].");
                refusals.add(refusal);
                results.add(refusal.toJson());
            }
        }
        if (refusals.isEmpty()) return Response.ok(JsonObject.of("results", results));
        return Response.json(refusals.get(0).status(), refusals.get(0).toJson().with("results", results));
    }

    private static HttpError refusalOf(Throwable failure, String prefix) {
        HttpError refusal = HttpError.errorOf(failure).orElseThrow(() -> new IllegalStateException(failure));
        return switch (ClusterError.errorOf(failure)) {
            case MESSAGE_TOO_LARGE, RECORD_LIST_TOO_LARGE -> refusal.about(prefix + "value");
            case INVALID_TIMESTAMP -> refusal.about(prefix + "timestamp");
            case INVALID_RECORD -> refusal.about(prefix + "key");
            case INVALID_TOPIC_EXCEPTION -> refusal.about("topic");
            default -> refusal;
        };
    }

    private static JsonObject toJson(RecordMetadata stored) {
        return JsonObject.of("partition", stored.partition()).with("offset", stored.offset());
    }
}
