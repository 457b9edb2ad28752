package io.millrace.compat.bench;

import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Topic;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.ResponseHeaderData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.protocol.Errors;

/** Commits offsets 1, 2, 3 and so on for every partition of a topic, one request at a time, as {@code commitSync} does. */
final class CommitLane implements Lane {
    private static final short VERSION = 9;

    private final List<OffsetCommitRequestPartition> partitions;
    private final OffsetCommitRequestData commit;
    private final ProduceLane.Finish finish;
    private final ByteBuffer reply = ByteBuffer.allocateDirect(1024);

    private ByteBuffer request = ByteBuffer.allocate(0);
    private long sent;
    private long answered;

    CommitLane(String group, Topic topic, ProduceLane.Finish finish) {
        this.finish = finish;
        partitions = IntStream.range(0, topic.size())
                .mapToObj(index -> new OffsetCommitRequestPartition().setPartitionIndex(index))
                .toList();
        commit = new OffsetCommitRequestData()
                .setGroupId(group)
                .setTopics(List.of(
                        new OffsetCommitRequestTopic().setName(topic.name()).setPartitions(partitions)));
    }

    String group() {
        return commit.groupId();
    }

    /** The last acknowledged offset, which is also the number of commits. */
    long committed() {
        return answered;
    }

    @Override
    public boolean write(ByteChannel socket) throws IOException {
        if (isDone() && finish.allowsRequestAt(System.nanoTime())) {
            sent++;
            partitions.forEach(partition -> partition.setCommittedOffset(sent));
            request = ByteBuffer.wrap(RawClient.frame(commit, VERSION, 0));
        }
        if (request.hasRemaining()) {
            socket.write(request);
        }
        return !request.hasRemaining();
    }

    @Override
    public void read(ByteChannel socket) throws IOException {
        if (socket.read(reply) < 0) {
            throw new EOFException("the broker closed a committer's connection");
        }
        if (reply.position() >= Integer.BYTES && reply.position() == Integer.BYTES + reply.getInt(0)) {
            check(new ByteBufferAccessor(reply.flip().position(Integer.BYTES)));
            reply.clear();
            answered++;
        }
    }

    private void check(ByteBufferAccessor in) throws IOException {
        new ResponseHeaderData().read(in, ApiKeys.OFFSET_COMMIT.responseHeaderVersion(VERSION));
        var answers = new OffsetCommitResponseData(in, VERSION).topics().get(0).partitions();
        Audit.check("the number of partitions in a commit's reply", answers.size(), partitions.size());
        for (var answer : answers) {
            if (answer.errorCode() != 0) {
                throw new IOException("a commit was refused with " + Errors.forCode(answer.errorCode()));
            }
        }
    }

    @Override
    public boolean isDone() {
        return answered == sent;
    }
}
