package io.millrace.compat.harness;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Partition 0 of a topic as one broker answers for it, at the newest versions and with no retries. */
public final class RawPartition implements AutoCloseable {
    private final RawClient client;
    private final Topic topic;

    public RawPartition(Broker broker, Topic topic) {
        client = broker.connect();
        this.topic = topic;
    }

    public Topic topic() {
        return topic;
    }

    public RawClient client() {
        return client;
    }

    public PartitionProduceResponse produce(MemoryRecords batch) {
        return produce(Requests.produce(topic, 0, batch));
    }

    public PartitionProduceResponse produce(ProduceRequestData request) {
        return only(client.call(request, Requests.PRODUCE_VERSION, ProduceResponseData.class));
    }

    /** Produces a batch that must be accepted and returns its base offset. */
    public long append(MemoryRecords batch) {
        var reply = produce(batch);
        assertThat(Errors.forCode(reply.errorCode())).as(reply.toString()).isEqualTo(Errors.NONE);
        return reply.baseOffset();
    }

    /** Produces a batch that must be refused and returns the error. */
    public Errors refusal(MemoryRecords batch) {
        var reply = produce(batch);
        assertThat(reply.baseOffset()).as("base offset of %s", reply).isEqualTo(-1);
        return Errors.forCode(reply.errorCode());
    }

    public FetchResponseData.PartitionData fetch(long offset) {
        return fetch(Requests.fetch(topic, Requests.from(0, offset)));
    }

    public FetchResponseData.PartitionData fetch(FetchRequestData request) {
        return only(client.call(request, Requests.FETCH_VERSION, FetchResponseData.class));
    }

    public List<String> values() {
        return Batches.values(fetch(0));
    }

    public ListOffsetsPartitionResponse listOffsets(long timestamp) {
        var reply = client.call(Requests.listOffsets(topic, 0, timestamp), 11, ListOffsetsResponseData.class);
        return reply.topics().get(0).partitions().get(0);
    }

    public long startOffset() {
        return listOffsets(Requests.EARLIEST).offset();
    }

    public long endOffset() {
        return listOffsets(Requests.LATEST).offset();
    }

    public int leaderEpoch() {
        var reply = client.call(Requests.metadata(topic.name()), 13, MetadataResponseData.class);
        return reply.topics().find(topic.name()).partitions().get(0).leaderEpoch();
    }

    public OffsetForLeaderEpochResponseData.EpochEndOffset endOfEpoch(int epoch) {
        var reply = client.call(Requests.endOfEpoch(topic, 0, epoch), 4, OffsetForLeaderEpochResponseData.class);
        return reply.topics().find(topic.name()).partitions().get(0);
    }

    public DeleteRecordsPartitionResult deleteBefore(long offset) {
        var reply = client.call(Requests.deleteRecords(topic, 0, offset), 2, DeleteRecordsResponseData.class);
        return reply.topics().find(topic.name()).partitions().find(0);
    }

    /** Asks until the broker has an id to give. */
    public long newProducerId() {
        return eventually()
                .until(
                        () -> client.call(Requests.initProducerId(), 5, InitProducerIdResponseData.class),
                        reply -> reply.errorCode() == Errors.NONE.code())
                .producerId();
    }

    /** Waits until this broker leads the partition and knows its end. */
    public RawPartition awaitLeading() {
        eventually().until(() -> listOffsets(Requests.LATEST).errorCode() == Errors.NONE.code());
        return this;
    }

    public static PartitionProduceResponse only(ProduceResponseData reply) {
        return reply.responses().iterator().next().partitionResponses().get(0);
    }

    public static FetchResponseData.PartitionData only(FetchResponseData reply) {
        return reply.responses().get(0).partitions().get(0);
    }

    @Override
    public void close() {
        client.close();
    }
}
