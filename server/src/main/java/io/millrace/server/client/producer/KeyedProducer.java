package io.millrace.server.client.producer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.IdempotencyKey;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.producer.LeaderSender.Target;
import io.millrace.server.common.FirstNoteTag;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.protocol.Errors;

/**
 * Writes a request that has an {@code Idempotency-Key}. It keeps nothing between attempts: the logs do, since a partition
 * stores only the first batch with a given {@link IdempotencyKey}, and answers the others with that one's offset and note.
 *
 * <p>An attempt first <em>claims</em> the key, with a record in {@code __idempotency_keys}. The first claim fixes the
 * request's hash and the topic's partition count. The partition of each record follows from these alone, so every attempt
 * sends it to the same log, where a {@link KeyedWrite} stores it unless it is there.
 */
public record KeyedProducer(
        ClusterClient client, Function<InternalTopic, CompletableFuture<MetadataImage>> createTopic) {
    private static final InternalTopic CLAIMS = InternalTopic.IDEMPOTENCY_KEYS;
    private static final short ACKS_ALL = -1;

    /** Completes with each record's outcome, as {@link InternalProducer#send} returns them. If it fails, no record was sent. */
    public CompletableFuture<List<CompletableFuture<RecordMetadata>>> send(
            Topic topic, List<NewRecord> records, short acks, KeyedRequest request) {
        if (!client.image().isEnabled(Feature.IDEMPOTENCY_KEYS)) {
            throw new ClientException(
                    Kind.UNAVAILABLE,
                    "idempotency_unavailable",
                    KeyedRequest.HEADER,
                    KeyedRequest.HEADER + " needs every broker to be upgraded. Finish the upgrade, or leave it out.");
        }
        long deadlineNs = client.loop().nowNs() + ClusterClient.RETRY_TIMEOUT.toNanos();
        return client.retryingUntil(
                        deadlineNs,
                        () -> claimsTopic().thenCompose(claims -> claim(claims, request, topic.partitionCount())))
                .thenApply(partitionCount -> {
                    Map<Integer, KeyedWrite> writes = new LinkedHashMap<>();
                    List<CompletableFuture<RecordMetadata>> outcomes = new ArrayList<>(records.size());
                    int nextInTurn = request.homeAmong(partitionCount);
                    for (NewRecord record : records) {
                        Integer named = record.partitionAmong(partitionCount);
                        KeyedWrite write = writes.computeIfAbsent(
                                named != null ? named : nextInTurn++ % partitionCount,
                                partition -> new KeyedWrite(
                                        client, new Target(topic, partition), request, acks, deadlineNs));
                        outcomes.add(write.add(record));
                    }
                    writes.values().forEach(KeyedWrite::sendNext);
                    return outcomes;
                });
    }

    /** Completes with the partition count that the first attempt saw. */
    private CompletableFuture<Integer> claim(Topic claims, KeyedRequest request, int partitionCount) {
        IdempotencyKey key = request.claim(partitionCount);
        long nowMs = client.loop().nowEpochMs();
        // The batch's header holds the claim. The empty key suits a recovery that has made the topic a compacted one.
        var record = new NewRecord(null, nowMs, ByteBuffer.allocate(0), null, List.of());
        var home = new Target(claims, request.homeAmong(claims.partitionCount()));
        return new LeaderSender(client)
                .write(home, new BatchBuilder().keyed(key, nowMs), List.of(record), ACKS_ALL)
                .thenApply(answer -> request.countIn(FirstNoteTag.read(answer).orElse(key.note())));
    }

    private CompletableFuture<Topic> claimsTopic() {
        Optional<Topic> known = client.image().topic(CLAIMS.topicName());
        if (known.isPresent()) return completedFuture(known.get());
        return createTopic
                .apply(CLAIMS)
                .handleAsync(
                        (image, failure) -> client.image()
                                .topic(CLAIMS.topicName())
                                .orElseThrow(() -> new ClusterError(
                                        Errors.LEADER_NOT_AVAILABLE,
                                        "The topic " + CLAIMS.topicName()
                                                + " cannot be created just now. Check the metadata store.")),
                        client.loop());
    }
}
