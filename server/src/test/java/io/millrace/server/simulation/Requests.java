package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;

import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.coordinator.runtime.Loop;
import io.millrace.server.api.partition.ListOffsetsApi;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.Leader;
import io.millrace.server.replica.PartitionRefusal;
import io.millrace.server.replica.Receipt;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.TopicRef;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** What clients ask of brokers. Each request is answered once, if only by its timeout, and enters what it learns in the ledger. */
final class Requests {
    private static final Duration TIMEOUT = ofMillis(1500);
    private static final short FETCH_VERSION = 17;
    private static final short LIST_OFFSETS_VERSION = 8;
    private static final long LATEST = -1;

    /** The offset is where a batch was stored, where to read next, or the one that was asked for. */
    record Answer(Errors error, long offset) {
        static Answer of(Errors error) {
            return new Answer(error, -1);
        }

        boolean succeeded() {
            return error == Errors.NONE;
        }
    }

    private interface Handler {
        void handle(BrokerProcess broker, Consumer<Answer> reply) throws PartitionRefusal;
    }

    private final Cluster cluster;

    Requests(Cluster cluster) {
        this.cluster = cluster;
    }

    void produce(int nodeId, PartitionKey key, Records.Batch batch, Acks acks, Consumer<Answer> onAnswer) {
        call(nodeId, onAnswer, (broker, reply) -> {
            Leader leader = leaderOn(broker, key);
            Receipt receipt = leader.append(batch.encode(), acks);
            broker.audit.onAppend(leader, acks, receipt);
            long baseOffset = receipt.appended().baseOffset();
            broker.requestLoop.await(receipt.outcome(), (error, never) -> {
                for (int index = 0; acks == Acks.ALL && error == Errors.NONE && index < batch.count(); index++) {
                    cluster.ledger.of(key).vouch("an acknowledgement", baseOffset + index, batch.firstId() + index);
                }
                reply.accept(new Answer(error, baseOffset));
            });
        });
    }

    void fetch(int nodeId, PartitionKey key, int epoch, long offset, Consumer<Answer> onAnswer) {
        var partition = new FetchPartition()
                .setPartition(key.partition())
                .setCurrentLeaderEpoch(epoch)
                .setFetchOffset(offset)
                .setPartitionMaxBytes(4096);
        var request = new FetchRequestData()
                .setMinBytes(1)
                .setMaxWaitMs(100)
                .setTopics(List.of(new FetchTopic().setTopicId(key.topicId()).setPartitions(List.of(partition))));
        call(
                nodeId,
                onAnswer,
                (broker, reply) -> FetchWire.serve(
                        broker,
                        FetchWire.carry(request, FETCH_VERSION),
                        FETCH_VERSION,
                        neverAbandoned -> {},
                        response -> response.ifPresent(sent -> reply.accept(consume(sent, key, offset)))));
    }

    /** ListOffsets names a topic, so it cannot tell one life of it from the next. A broker that knows another is not asked. */
    void latestOffset(int nodeId, PartitionKey key, int epoch, Consumer<Answer> onAnswer) {
        call(nodeId, onAnswer, (broker, reply) -> {
            Topic topic = broker.image()
                    .topic(key.topicId())
                    .orElseThrow(() -> new PartitionRefusal(Errors.UNKNOWN_TOPIC_ID));
            var partition = new ListOffsetsPartition()
                    .setPartitionIndex(key.partition())
                    .setCurrentLeaderEpoch(epoch)
                    .setTimestamp(LATEST);
            var request = new ListOffsetsRequestData()
                    .setTopics(
                            List.of(new ListOffsetsTopic().setName(topic.name()).setPartitions(List.of(partition))));
            var answer = new ListOffsetsApi(broker.node.replicas(), broker::onDisk)
                    .handle(request, new BareCall(LIST_OFFSETS_VERSION))
                    .join()
                    .topics()
                    .get(0)
                    .partitions()
                    .get(0);
            reply.accept(new Answer(Errors.forCode(answer.errorCode()), answer.offset()));
        });
    }

    void deleteRecords(int nodeId, PartitionKey key, long offset, Consumer<Answer> onAnswer) {
        cluster.note("records of %s below %d are to be deleted", cluster.ledger.of(key), offset);
        cluster.ledger.of(key).onDeleteRecords(offset);
        call(
                nodeId,
                onAnswer,
                (broker, reply) -> broker.onDisk(() -> {
                    try {
                        broker.requestLoop.await(
                                leaderOn(broker, key).deleteBefore(offset),
                                (error, never) -> reply.accept(Answer.of(error)));
                    } catch (PartitionRefusal refusal) {
                        reply.accept(Answer.of(refusal.error()));
                    }
                }));
    }

    private Answer consume(FetchResponseData response, PartitionKey key, long offset) {
        PartitionData partition = response.responses().get(0).partitions().get(0);
        History history = cluster.ledger.of(key);
        ByteBuffer batches = ((MemoryRecords) partition.records()).buffer();
        long next = Records.visit(batches, offset, (at, id) -> history.vouch("a consumer", at, id));
        return new Answer(Errors.forCode(partition.errorCode()), next);
    }

    private static Leader leaderOn(BrokerProcess broker, PartitionKey key) throws PartitionRefusal {
        return broker.node
                .replicas()
                .get(new TopicRef("", key.topicId()), key.partition())
                .leader(Replica.ANY_EPOCH);
    }

    private void call(int nodeId, Consumer<Answer> onAnswer, Handler handler) {
        var result = new CompletableFuture<Answer>();
        Loop.Timer timeout = cluster.time.schedule(TIMEOUT, () -> result.complete(Answer.of(Errors.REQUEST_TIMED_OUT)));
        cluster.time.await(result, (answer, never) -> {
            timeout.cancel();
            onAnswer.accept(answer);
        });
        Consumer<Answer> reply =
                answer -> cluster.network.link(nodeId, Network.CLIENTS).carry(() -> result.complete(answer));
        cluster.network
                .link(Network.CLIENTS, nodeId)
                .carry(() -> cluster.machine(nodeId)
                        .process()
                        .ifPresentOrElse(
                                broker -> broker.requestLoop.execute(() -> serve(broker, handler, reply)),
                                () -> reply.accept(Answer.of(Errors.NETWORK_EXCEPTION))));
    }

    private static void serve(BrokerProcess broker, Handler handler, Consumer<Answer> reply) {
        try {
            handler.handle(broker, reply);
        } catch (PartitionRefusal refusal) {
            reply.accept(Answer.of(refusal.error()));
        }
    }
}
