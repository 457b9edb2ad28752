package io.millrace.server.api.produce;

import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.Codec;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.LogAppendInfo;
import io.millrace.log.partition.LogValidator;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.common.FirstNoteTag;
import io.millrace.server.common.TopicRef;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.AppendReceipt;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import io.millrace.server.security.access.PreauthorizedClient;
import io.millrace.wire.api.ClientConnection;
import io.millrace.wire.api.RequestContext;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * One partition's batch in a produce request: its leader is found, then it is validated, appended and answered. An
 * error skips the remaining steps.
 */
final class PartitionWrite {
    private sealed interface Stage {}

    private record Located(Leader leader, Acks acks) implements Stage {}

    private record Checked(Leader leader, Acks acks, RecordBatch batch) implements Stage {}

    /** A transactional batch, which may have to wait for its coordinator. */
    private record Gated(Checked checked, TransactionGate gate) implements Stage {}

    private record Written(PartitionLog log, AppendReceipt receipt) implements Stage {}

    private record Refused(PartitionRefusal refusal, long logStartOffset, List<BatchIndexAndErrorMessage> recordErrors)
            implements Stage {
        Refused(PartitionRefusal refusal) {
            this(refusal, -1, List.of());
        }
    }

    final TopicRef topic;
    final int partition;

    private final short version;
    private final Replicas replicas;
    private final ByteBuffer bytes;
    private Stage stage;

    /** @param denial why the user may not write to the topic, or NONE */
    PartitionWrite(
            TopicRef topic,
            PartitionProduceData data,
            short acks,
            RequestContext context,
            Replicas replicas,
            Errors denial) {
        this.topic = topic;
        this.partition = data.index();
        this.version = context.version();
        this.replicas = replicas;
        this.bytes = data.records() instanceof MemoryRecords records ? records.buffer() : ByteBuffer.allocate(0);
        try {
            if (denial != Errors.NONE) throw new PartitionRefusal(denial);
            Acks wanted = acksOf(acks);
            boolean keyed = hasIdempotencyKey();
            if (keyed && !isBroker(context.client())) {
                throw new PartitionRefusal(
                        Errors.INVALID_RECORD, "No producer has an id of 2^62 or more. Get one with InitProducerId.");
            }
            stage = new Located(writable(replicas.get(topic, partition), keyed), wanted);
        } catch (PartitionRefusal refusal) {
            stage = new Refused(refusal);
        }
    }

    /** By its header, which has yet to be checked. */
    static boolean isTransactional(PartitionProduceData data) {
        return data.records() instanceof MemoryRecords records
                && records.sizeInBytes() >= RecordBatch.HEADER_BYTES
                && new RecordBatch(records.buffer()).isTransactional();
    }

    int cost() {
        return stage instanceof Located located
                ? LogValidator.cost(bytes, located.leader().replica().log().config())
                : 0;
    }

    void check(long nowMs, long maxInflatedBytes, RecordErrorBudget recordErrors) {
        if (!(stage instanceof Located located)) return;
        try {
            if (version < 7 && bytes.remaining() >= RecordBatch.HEADER_BYTES && isZstd(new RecordBatch(bytes))) {
                throw new PartitionRefusal(Errors.UNSUPPORTED_COMPRESSION_TYPE);
            }
            PartitionLog log = located.leader().replica().log();
            RecordBatch batch = LogValidator.check(bytes, log.config(), nowMs, maxInflatedBytes);
            var checked = new Checked(located.leader(), located.acks(), batch);
            stage = batch.isTransactional() ? new Gated(checked, new TransactionGate(log, batch, version)) : checked;
        } catch (BatchRefusal refusal) {
            stage = new Refused(new PartitionRefusal(refusal), -1, recordErrors.take(refusal));
        } catch (PartitionRefusal refusal) {
            stage = new Refused(refusal);
        }
    }

    /** Does nothing more once the batch is written or refused. */
    void append(SequenceGaps gaps) {
        if ((stage instanceof Gated gated ? gated.checked() : stage) instanceof Checked checked) {
            PartitionLog log = checked.leader().replica().log();
            try {
                gaps.requireNoneBefore(topic, partition, checked.batch(), log);
                replicas.producerLimit().admit(checked.batch(), log);
                AppendReceipt receipt = stage instanceof Gated gated
                        ? checked.leader()
                                .appendIf(gated.gate()::isOpen, checked.batch(), checked.acks())
                                .orElse(null)
                        : checked.leader().append(checked.batch(), checked.acks());
                if (receipt == null) return;
                stage = new Written(log, receipt);
                if (!receipt.isDuplicate())
                    replicas.onProduced(
                            checked.leader().replica(), checked.batch().recordCount());
                gaps.onAppended(topic, partition, checked.batch());
            } catch (PartitionRefusal refusal) {
                // From the log's start a producer can tell whether its earlier batches were deleted.
                boolean ofProducer = refusal.error() == Errors.OUT_OF_ORDER_SEQUENCE_NUMBER
                        || refusal.error() == Errors.INVALID_PRODUCER_EPOCH;
                stage = new Refused(refusal, ofProducer ? log.tiered().logStartOffset() : -1, List.of());
            }
        }
        if (wasRefused() && bytes.remaining() >= RecordBatch.HEADER_BYTES)
            gaps.onRefused(topic, partition, new RecordBatch(bytes));
    }

    /** After {@link #append}: whether the transaction must be verified, and the append then tried again. */
    boolean awaitsVerdict() {
        return stage instanceof Gated;
    }

    TransactionGate gate() {
        return ((Gated) stage).gate();
    }

    void onVerdict(Errors verdict) {
        try {
            gate().onVerdict(verdict);
        } catch (PartitionRefusal refusal) {
            stage = new Refused(refusal);
        }
    }

    boolean wasRefused() {
        return stage instanceof Refused;
    }

    CompletableFuture<Errors> outcome() {
        return stage instanceof Written written
                ? written.receipt().outcome()
                : CompletableFuture.completedFuture(Errors.NONE);
    }

    /** The response as of now: a batch that is still waiting has timed out. */
    PartitionProduceResponse answer() {
        var answer = new PartitionProduceResponse().setIndex(partition).setBaseOffset(-1);
        if (stage instanceof Refused refused) {
            return answer.setLogStartOffset(refused.logStartOffset())
                    .setErrorCode(codeOf(refused.refusal().error()))
                    .setErrorMessage(refused.refusal().getMessage())
                    .setRecordErrors(refused.recordErrors());
        }
        var written = (Written) stage;
        Errors error = written.receipt().outcome().getNow(Errors.REQUEST_TIMED_OUT);
        if (error != Errors.NONE) return answer.setErrorCode(codeOf(error));
        long firstNote = written.receipt().appended().firstNote();
        if (firstNote != LogAppendInfo.NO_NOTE) FirstNoteTag.write(answer, firstNote);
        return answer.setBaseOffset(written.receipt().appended().baseOffset())
                .setLogAppendTimeMs(written.receipt().appended().appendTimeMs())
                .setLogStartOffset(written.log().tiered().logStartOffset());
    }

    /** Clients from before v4 do not know the storage error, and retry after this one. */
    private short codeOf(Errors error) {
        return (error == Errors.KAFKA_STORAGE_ERROR && version < 4 ? Errors.NOT_LEADER_OR_FOLLOWER : error).code();
    }

    private static boolean isZstd(RecordBatch header) {
        return header.magic() == RecordBatch.MAGIC && header.codec() == Codec.ZSTD;
    }

    /** By its header, which has yet to be checked. */
    private boolean hasIdempotencyKey() {
        return bytes.remaining() >= RecordBatch.HEADER_BYTES && new RecordBatch(bytes).hasIdempotencyKey();
    }

    /** This broker's HTTP API or another's. */
    private static boolean isBroker(ClientConnection client) {
        return client instanceof PreauthorizedClient || client.isProvedBroker();
    }

    private static Leader writable(Replica replica, boolean keyed) throws PartitionRefusal {
        String name = replica.log().id().topic();
        boolean isClaim = keyed && name.equals(InternalTopic.IDEMPOTENCY_KEYS.topicName());
        if (!isClaim && InternalTopic.named(name).isPresent()) {
            throw new PartitionRefusal(Errors.INVALID_TOPIC_EXCEPTION, "Only the brokers write to " + name + ".");
        }
        return replica.leader(Replica.ANY_EPOCH);
    }

    private static Acks acksOf(short acks) throws PartitionRefusal {
        return switch (acks) {
            case 0 -> Acks.NONE;
            case 1 -> Acks.LEADER;
            case -1 -> Acks.ALL;
            default ->
                throw new PartitionRefusal(
                        Errors.INVALID_REQUIRED_ACKS, "acks is " + acks + " and must be 0, 1 or -1 (all).");
        };
    }
}
