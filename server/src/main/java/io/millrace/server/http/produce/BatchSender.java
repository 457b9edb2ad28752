package io.millrace.server.http.produce;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.server.http.cluster.ClusterError;
import io.millrace.server.http.cluster.Topics;
import io.millrace.server.http.reply.HttpError;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.jspecify.annotations.Nullable;

/**
 * An idempotent producer of one partition, with one batch in flight. The batch is sent again, unchanged, through any
 * failover, and the leader knows a copy by its sequence number.
 */
final class BatchSender {
    private static final int REPLICATION_TIMEOUT_MS = 5000;

    private static final Set<Errors> BAD_RECORDS = EnumSet.of(
            Errors.MESSAGE_TOO_LARGE, Errors.RECORD_LIST_TOO_LARGE, Errors.INVALID_RECORD, Errors.INVALID_TIMESTAMP);

    /** The log has lost track of this producer, as after a failover under acks=1. */
    private static final Set<Errors> FORGOTTEN =
            EnumSet.of(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER, Errors.UNKNOWN_PRODUCER_ID, Errors.INVALID_PRODUCER_EPOCH);

    /** The failures that may come after the append. */
    private static final Set<Errors> UNCLEAR = EnumSet.of(
            Errors.NETWORK_EXCEPTION,
            Errors.REQUEST_TIMED_OUT,
            Errors.NOT_LEADER_OR_FOLLOWER,
            Errors.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
            Errors.KAFKA_STORAGE_ERROR,
            Errors.UNKNOWN_SERVER_ERROR);

    private final ClusterClient client;
    private final PartitionKey key;
    private final String topicName;
    private long producerId = RecordBatch.NO_PRODUCER;
    private short epoch;
    private int sequence;
    private boolean mayBeStored;

    BatchSender(ClusterClient client, PartitionKey key, String topicName) {
        this.client = client;
        this.key = key;
        this.topicName = topicName;
    }

    /** Whether nothing was stored, and part of the batch might have been. */
    static boolean blamesRecords(Throwable failure) {
        return BAD_RECORDS.contains(ClusterError.behind(failure));
    }

    /** Completes with the first record's offset. Only a failure with status 504 leaves open whether they were stored. */
    CompletableFuture<Long> send(List<NewRecord> records, short acks, long deadlineNs) {
        mayBeStored = false;
        return client.retryingUntil(deadlineNs, () -> identified().thenCompose(ready -> attempt(records, acks)))
                .exceptionallyCompose(failure -> {
                    if (!mayBeStored) return failedFuture(failure);
                    startNewEpoch();
                    return failedFuture(new HttpError(
                            504,
                            "outcome_unknown",
                            null,
                            "It may or may not be stored, and sending it again may store it twice. "
                                    + HttpError.unwrap(failure).getMessage()));
                });
    }

    private CompletableFuture<Void> identified() {
        if (producerId != RecordBatch.NO_PRODUCER) return completedFuture(null);
        return client.sendHere(
                        new InitProducerIdRequestData().setTransactionalId(null), InitProducerIdResponseData.class)
                .thenAccept(reply -> {
                    ClusterError.check(reply.errorCode());
                    producerId = reply.producerId();
                    epoch = reply.producerEpoch();
                });
    }

    private CompletableFuture<Long> attempt(List<NewRecord> records, short acks) {
        int leader = client.image()
                .partition(key)
                .orElseThrow(() -> Topics.unknown(topicName))
                .leader();
        return client.send(leader, request(records, acks), ProduceResponseData.class)
                .thenApply(reply -> {
                    var answer = reply.responses()
                            .iterator()
                            .next()
                            .partitionResponses()
                            .get(0);
                    ClusterError.check(answer.errorCode(), reasonIn(answer));
                    sequence = (sequence + records.size()) & Integer.MAX_VALUE;
                    return answer.baseOffset();
                })
                .exceptionallyCompose(failure -> {
                    Errors error = ClusterError.behind(failure);
                    mayBeStored |= UNCLEAR.contains(error);
                    if (mayBeStored || !FORGOTTEN.contains(error)) return failedFuture(failure);
                    startNewEpoch();
                    return failedFuture(
                            new ClusterError(Errors.LEADER_NOT_AVAILABLE, "The partition's leader has changed."));
                });
    }

    private ProduceRequestData request(List<NewRecord> records, short acks) {
        var batch = new BatchBuilder().idempotent(producerId, epoch, sequence);
        records.forEach(record -> batch.add(record.timestampMs(), record.key(), record.value(), record.headers()));
        var data = new PartitionProduceData()
                .setIndex(key.partition())
                .setRecords(MemoryRecords.readableRecords(batch.build()));
        var request = new ProduceRequestData().setAcks(acks).setTimeoutMs(REPLICATION_TIMEOUT_MS);
        request.topicData().add(new TopicProduceData().setTopicId(key.topicId()).setPartitionData(List.of(data)));
        return request;
    }

    private static @Nullable String reasonIn(PartitionProduceResponse answer) {
        if (answer.errorCode() == Errors.NOT_ENOUGH_REPLICAS.code()) {
            return "Fewer replicas are in sync than min.insync.replicas asks for. See /brokers for which are down.";
        }
        return answer.recordErrors().isEmpty()
                ? answer.errorMessage()
                : answer.recordErrors().get(0).batchIndexErrorMessage();
    }

    /** This also fences a copy of the last batch that is still under way, so that it cannot land behind later ones. */
    private void startNewEpoch() {
        sequence = 0;
        if (++epoch == Short.MAX_VALUE) producerId = RecordBatch.NO_PRODUCER;
    }
}
