package io.millrace.server.client.peer;

import io.millrace.wire.api.ApiSpec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeClusterRequestData;
import org.apache.kafka.common.message.DescribeClusterResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/**
 * What brokers ask of each other that Kafka's protocol has no request for. A call and its answer travel as a tagged field
 * of DescribeCluster, so a broker that does not know one simply leaves it unanswered. A new format takes a new tag.
 */
public enum BrokerCall {
    /** An HTTP request, for the broker that has the consumer which it concerns. */
    HTTP_REQUEST(10_200, Purpose.FORWARDS),
    FIND_CONSUMERS(10_201, Purpose.OTHER),
    REPORT_ACTIVITY(10_202, Purpose.OTHER),
    STORE_SAMPLE(10_203, Purpose.OTHER),
    COPY_HISTORY(10_204, Purpose.OTHER);

    private static final ApiSpec CARRIER = new ApiSpec(ApiKeys.DESCRIBE_CLUSTER, 0, 0);

    private final int tag;
    private final Purpose purpose;

    BrokerCall(int tag, Purpose purpose) {
        this.tag = tag;
        this.purpose = purpose;
    }

    public static Optional<BrokerCall> among(List<RawTaggedField> fields) {
        return Stream.of(values()).filter(call -> call.read(fields).isPresent()).findFirst();
    }

    public Optional<ByteBuffer> read(List<RawTaggedField> fields) {
        return fields.stream()
                .filter(field -> field.tag() == tag)
                .map(field -> ByteBuffer.wrap(field.data()))
                .findFirst();
    }

    public void write(List<RawTaggedField> fields, ByteBuffer content) {
        byte[] bytes = new byte[content.remaining()];
        content.duplicate().get(bytes);
        fields.add(new RawTaggedField(tag, bytes));
    }

    /** Empty if that broker does not serve this call. Fails as {@link PeerPool#send} does. */
    public CompletableFuture<Optional<ByteBuffer>> send(PeerPool peers, int nodeId, ByteBuffer content) {
        var request = new DescribeClusterRequestData();
        write(request.unknownTaggedFields(), content);
        return peers.send(
                purpose,
                nodeId,
                CARRIER,
                request,
                DescribeClusterResponseData.class,
                reply -> read(reply.unknownTaggedFields()));
    }
}
