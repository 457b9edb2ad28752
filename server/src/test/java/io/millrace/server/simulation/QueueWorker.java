package io.millrace.server.simulation;

import io.millrace.log.batch.RecordBatch;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.ShareSessionEpoch;
import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgePartition;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgeTopic;
import org.apache.kafka.common.message.ShareAcknowledgeRequestData.AcknowledgementBatch;
import org.apache.kafka.common.message.ShareAcknowledgeResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchPartition;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchTopic;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Takes jobs in a share session or by receipts, and accepts, releases, rejects, renews or forgets each. */
final class QueueWorker {
    private static final List<AcknowledgeType> ANSWERS = List.of(
            AcknowledgeType.ACCEPT,
            AcknowledgeType.ACCEPT,
            AcknowledgeType.ACCEPT,
            AcknowledgeType.RELEASE,
            AcknowledgeType.RELEASE,
            AcknowledgeType.REJECT,
            AcknowledgeType.RENEW);

    private record Held(long offset, int deliveryCount, long stateEpoch) {}

    private final Cluster cluster;
    private final JobQueue queue;
    private final String name;
    private final Route leader;
    private final Pace pace;
    private final boolean hasSession;
    private final Queue<Held> held = new ArrayDeque<>();
    private int epoch;

    QueueWorker(Cluster cluster, JobQueue queue, String name) {
        this.cluster = cluster;
        this.queue = queue;
        this.name = name;
        this.leader = new Route(cluster, queue.jobs);
        this.pace = new Pace(cluster, 200);
        this.hasSession = cluster.random.nextBoolean();
        pace.soon(this::step);
    }

    void stop() {
        pace.stop();
    }

    private void step() {
        if (held.isEmpty()) fetch();
        else if (cluster.isStormy() && cluster.random.nextInt(20) == 0) forget();
        else acknowledge(cluster.isStormy() ? cluster.anyOf(ANSWERS) : AcknowledgeType.ACCEPT);
    }

    private void forget() {
        held.remove();
        pace.soon(this::step);
    }

    private void fetch() {
        var topic = new FetchTopic().setTopicId(queue.jobs.key.topicId());
        topic.partitions().add(new FetchPartition());
        var request = new ShareFetchRequestData()
                .setGroupId(JobQueue.ID)
                .setMemberId(name)
                .setShareSessionEpoch(nextEpoch())
                .setMaxWaitMs(200)
                .setMaxRecords(cluster.random.nextInt(1, 6))
                .setShareAcquireMode((byte) cluster.random.nextInt(2));
        request.topics().add(topic);
        leader.ask(
                request,
                2,
                ShareFetchResponseData.class,
                body -> body.errorCode() != 0
                        ? body.errorCode()
                        : answersIn(body)
                                .mapToInt(PartitionData::errorCode)
                                .findFirst()
                                .orElse(0),
                reply -> {
                    if (reply.succeeded()) answersIn(reply.body()).forEach(answer -> take(answer, reply.sentNs()));
                    goOn(reply);
                });
    }

    private void take(PartitionData answer, long askedNs) {
        Set<Long> sent = new HashSet<>();
        for (RecordBatch batch : RecordBatch.split(((MemoryRecords) answer.records()).buffer())) {
            queue.jobs.vouch(name, batch);
            batch.forEachRecord(record -> sent.add(record.offset()));
        }
        for (var range : answer.acquiredRecords()) {
            for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
                if (!sent.contains(offset))
                    throw new Violation("%s has locked offset %d and is not sent it", name, offset);
                queue.onDelivered(offset, range.deliveryCount(), askedNs);
                held.add(new Held(
                        offset, range.deliveryCount(), OffsetTag.STATE_EPOCH.read(answer.unknownTaggedFields())));
            }
        }
    }

    private void acknowledge(AcknowledgeType type) {
        Held job = type == AcknowledgeType.RENEW ? held.element() : held.remove();
        var batch = new AcknowledgementBatch()
                .setFirstOffset(job.offset())
                .setLastOffset(job.offset())
                .setAcknowledgeTypes(List.of(type.code()));
        OffsetTag.STATE_EPOCH.write(batch.unknownTaggedFields(), job.stateEpoch());
        OffsetTag.DELIVERY_COUNT.write(batch.unknownTaggedFields(), job.deliveryCount());
        var topic = new AcknowledgeTopic().setTopicId(queue.jobs.key.topicId());
        topic.partitions().add(new AcknowledgePartition().setAcknowledgementBatches(List.of(batch)));
        var request = new ShareAcknowledgeRequestData()
                .setGroupId(JobQueue.ID)
                .setMemberId(name)
                .setShareSessionEpoch(nextEpoch())
                .setIsRenewAck(type == AcknowledgeType.RENEW);
        request.topics().add(topic);
        if (type == AcknowledgeType.ACCEPT) queue.onAccepting(job.offset());
        leader.ask(
                request,
                2,
                ShareAcknowledgeResponseData.class,
                body -> body.errorCode() != 0
                        ? body.errorCode()
                        : body.responses().iterator().next().partitions().get(0).errorCode(),
                reply -> {
                    if (reply.succeeded() && (type == AcknowledgeType.ACCEPT || type == AcknowledgeType.REJECT))
                        queue.onConfirmed(job.offset());
                    goOn(reply);
                });
    }

    private int nextEpoch() {
        return hasSession ? epoch++ : ShareSessionEpoch.NO_SESSION;
    }

    private void goOn(Route.Reply<?> reply) {
        if (hasSession && reply.isRetriable()) {
            epoch = 0;
            held.clear();
        }
        pace.soon(this::step);
    }

    private static Stream<PartitionData> answersIn(ShareFetchResponseData body) {
        return body.responses().stream().flatMap(topic -> topic.partitions().stream());
    }
}
