package io.millrace.compat.harness;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddOffsetsToTxnResponseData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopicCollection;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTransaction;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * A transactional producer of raw requests, for partition 0 of a topic on a lone broker. Each request has a connection of
 * its own, and is repeated only after the errors that merely say "not yet".
 */
public final class RawProducer {
    private static final Set<Errors> NOT_YET = Set.of(
            Errors.CONCURRENT_TRANSACTIONS,
            Errors.COORDINATOR_LOAD_IN_PROGRESS,
            Errors.COORDINATOR_NOT_AVAILABLE,
            Errors.NOT_COORDINATOR,
            Errors.NOT_ENOUGH_REPLICAS);

    private final Broker broker;
    private final Topic topic;
    public final String transactionalId;
    public long id = -1;
    public short epoch = -1;

    public RawProducer(Broker broker, Topic topic, String transactionalId) {
        this.broker = broker;
        this.topic = topic;
        this.transactionalId = transactionalId;
        awaitCoordinator(transactionalId, 1);
    }

    /** One that owns a new transactional id. */
    public static RawProducer started(Broker broker, Topic topic) {
        var producer = new RawProducer(broker, topic, uniqueName("raw"));
        assertThat(producer.init(60_000, 5)).isEqualTo(Errors.NONE);
        return producer;
    }

    /** A producer that keeps this one's present identity, whatever this one does next. */
    public RawProducer copy() {
        var copy = new RawProducer(broker, topic, transactionalId);
        copy.id = id;
        copy.epoch = epoch;
        return copy;
    }

    public Errors init(int timeoutMs, int version) {
        var request = new InitProducerIdRequestData()
                .setTransactionalId(transactionalId)
                .setTransactionTimeoutMs(timeoutMs);
        if (version >= 3) request.setProducerId(id).setProducerEpoch(epoch);
        return patiently(() -> {
            var reply = call(request, version, InitProducerIdResponseData.class);
            if (reply.errorCode() == 0) adopt(reply.producerId(), reply.producerEpoch());
            return reply.errorCode();
        });
    }

    public AddPartitionsToTxnRequestData addRequest(int version, Integer... partitions) {
        var topics = new AddPartitionsToTxnTopicCollection();
        topics.add(new AddPartitionsToTxnTopic().setName(topic.name()).setPartitions(List.of(partitions)));
        var request = new AddPartitionsToTxnRequestData();
        if (version < 4) {
            return request.setV3AndBelowTransactionalId(transactionalId)
                    .setV3AndBelowProducerId(id)
                    .setV3AndBelowProducerEpoch(epoch)
                    .setV3AndBelowTopics(topics);
        }
        request.transactions()
                .add(new AddPartitionsToTxnTransaction()
                        .setTransactionalId(transactionalId)
                        .setProducerId(id)
                        .setProducerEpoch(epoch)
                        .setTopics(topics));
        return request;
    }

    public Errors add(int version) {
        return patiently(() -> errorOf(call(addRequest(version, 0), version, AddPartitionsToTxnResponseData.class), 0)
                .code());
    }

    public Errors errorOf(AddPartitionsToTxnResponseData reply, int partition) {
        var batched = reply.resultsByTransaction().find(transactionalId);
        var topics = batched == null ? reply.resultsByTopicV3AndBelow() : batched.topicResults();
        return Errors.forCode(
                topics.find(topic.name()).resultsByPartition().find(partition).partitionErrorCode());
    }

    public ProduceRequestData produceRequest(int sequence, String... values) {
        return Requests.produce(topic, 0, Batches.transactional(id, epoch, sequence, values))
                .setTransactionalId(transactionalId);
    }

    public Errors produce(int version, int sequence, String... values) {
        return patiently(
                () -> RawPartition.only(call(produceRequest(sequence, values), version, ProduceResponseData.class))
                        .errorCode());
    }

    public AddOffsetsToTxnRequestData addOffsetsRequest(String group) {
        awaitCoordinator(group, 0);
        return new AddOffsetsToTxnRequestData()
                .setTransactionalId(transactionalId)
                .setProducerId(id)
                .setProducerEpoch(epoch)
                .setGroupId(group);
    }

    public Errors addOffsets(String group, int version) {
        return patiently(() -> call(addOffsetsRequest(group), version, AddOffsetsToTxnResponseData.class)
                .errorCode());
    }

    public TxnOffsetCommitRequestData offsetRequest(String group, long offset) {
        awaitCoordinator(group, 0);
        return new TxnOffsetCommitRequestData()
                .setTransactionalId(transactionalId)
                .setProducerId(id)
                .setProducerEpoch(epoch)
                .setGroupId(group)
                .setTopics(List.of(new TxnOffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(offset)))));
    }

    public Errors commitOffset(String group, long offset, int version) {
        return patiently(() -> call(offsetRequest(group, offset), version, TxnOffsetCommitResponseData.class)
                .topics()
                .get(0)
                .partitions()
                .get(0)
                .errorCode());
    }

    public EndTxnRequestData commitRequest() {
        return new EndTxnRequestData()
                .setTransactionalId(transactionalId)
                .setProducerId(id)
                .setProducerEpoch(epoch)
                .setCommitted(true);
    }

    public Errors commit(int version) {
        return end(commitRequest(), version);
    }

    public Errors abort(int version) {
        return end(commitRequest().setCommitted(false), version);
    }

    /** What an administrator would send to abort this producer's transaction. */
    public WriteTxnMarkersRequestData markerRequest(int coordinatorEpoch) {
        return new WriteTxnMarkersRequestData()
                .setMarkers(List.of(new WritableTxnMarker()
                        .setProducerId(id)
                        .setProducerEpoch(epoch)
                        .setCoordinatorEpoch(coordinatorEpoch)
                        .setTopics(List.of(new WritableTxnMarkerTopic()
                                .setName(topic.name())
                                .setPartitionIndexes(List.of(0))))));
    }

    public <R extends ApiMessage> R call(ApiMessage request, int version, Class<R> replyType) {
        try (var client = broker.connect()) {
            return client.call(request, version, replyType);
        }
    }

    private Errors end(EndTxnRequestData request, int version) {
        return patiently(() -> {
            var reply = call(request, version, EndTxnResponseData.class);
            if (reply.errorCode() == 0 && version >= 5) adopt(reply.producerId(), reply.producerEpoch());
            return reply.errorCode();
        });
    }

    private void adopt(long newId, short newEpoch) {
        id = newId;
        epoch = newEpoch;
    }

    private void awaitCoordinator(String key, int keyType) {
        var request = new FindCoordinatorRequestData().setKey(key).setKeyType((byte) keyType);
        assertThat(patiently(() ->
                        call(request, 3, FindCoordinatorResponseData.class).errorCode()))
                .isEqualTo(Errors.NONE);
    }

    private static Errors patiently(Supplier<Short> attempt) {
        return eventually().until(() -> Errors.forCode(attempt.get()), error -> !NOT_YET.contains(error));
    }
}
