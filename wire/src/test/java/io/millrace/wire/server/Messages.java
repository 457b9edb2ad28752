package io.millrace.wire.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.MessageUtil;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Requests and replies as bytes, encoded and decoded by Kafka's own classes. */
final class Messages {
    static final short PRODUCE_VERSION = 9;
    static final short FETCH_VERSION = 12;

    private Messages() {}

    static byte[] produce(int correlationId, byte[] records) {
        var request = new ProduceRequestData().setAcks((short) -1);
        request.topicData()
                .add(new ProduceRequestData.TopicProduceData()
                        .setName("orders")
                        .setPartitionData(List.of(new ProduceRequestData.PartitionProduceData()
                                .setRecords(MemoryRecords.readableRecords(ByteBuffer.wrap(records))))));
        return request(correlationId, request, PRODUCE_VERSION);
    }

    static byte[] produce(int correlationId) {
        return produce(correlationId, random(100));
    }

    static byte[] fetch(int correlationId) {
        return request(correlationId, new FetchRequestData(), FETCH_VERSION);
    }

    static byte[] metadata(int correlationId) {
        return request(correlationId, new MetadataRequestData(), 12);
    }

    static byte[] request(int correlationId, ApiMessage body, int version) {
        return frame(header(ApiKeys.forId(body.apiKey()), version, correlationId, "tester"), encode(body, version));
    }

    static byte[] header(ApiKeys key, int version, int correlationId, String clientId) {
        var header = new RequestHeaderData()
                .setRequestApiKey(key.id)
                .setRequestApiVersion((short) version)
                .setCorrelationId(correlationId)
                .setClientId(clientId);
        return encode(header, key.requestHeaderVersion((short) version));
    }

    static byte[] encode(ApiMessage message, int version) {
        return bytes(MessageUtil.toByteBufferAccessor(message, (short) version).buffer());
    }

    static byte[] frame(byte[]... parts) {
        byte[] content = concat(parts);
        return concat(ByteBuffer.allocate(4).putInt(content.length).array(), content);
    }

    static byte[] concat(byte[]... parts) {
        var all = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            all.writeBytes(part);
        }
        return all.toByteArray();
    }

    /** Reads a reply's frame, without its length prefix, into {@code empty}. */
    static <R extends ApiMessage> R decode(ByteBuffer frame, R empty, int version) {
        var in = new ByteBufferAccessor(frame.duplicate());
        new ResponseHeaderData().read(in, ApiKeys.forId(empty.apiKey()).responseHeaderVersion((short) version));
        empty.read(in, (short) version);
        assertThat(in.remaining()).as("bytes after the reply").isZero();
        return empty;
    }

    static FetchResponseData fetched(BaseRecords... partitions) {
        var topic = new FetchResponseData.FetchableTopicResponse().setTopic("orders");
        for (BaseRecords records : partitions) {
            topic.partitions().add(new FetchResponseData.PartitionData().setRecords(records));
        }
        return new FetchResponseData().setResponses(List.of(topic));
    }

    static List<byte[]> recordsOf(FetchResponseData reply) {
        return reply.responses().get(0).partitions().stream()
                .map(partition -> bytes(((MemoryRecords) partition.records()).buffer()))
                .toList();
    }

    static byte[] recordsOf(ProduceRequestData request) {
        var partition = request.topicData().iterator().next().partitionData().get(0);
        return bytes(((MemoryRecords) partition.records()).buffer());
    }

    /** The same bytes for the same size. */
    static byte[] random(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    private static byte[] bytes(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
