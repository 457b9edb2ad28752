package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.Link;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.ProducerStatus;
import io.millrace.log.partition.LogSlice;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.consumer.GroupOffsets;
import io.millrace.server.common.Futures;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.link.CutOver;
import io.millrace.server.link.LinkAdmin;
import io.millrace.server.link.LinkStatus;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.Replica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;

/** A cluster with a link to its {@link SimulatedSource}, and the checks on what it copies. */
final class LinkedCluster {
    private static final String NAME = "old";
    private static final Duration PATIENCE = ofSeconds(60);

    final Cluster cluster;
    final SimulatedSource source;

    /** By partition, the batches that some replica has had below its high watermark. */
    private final Map<Integer, TreeMap<Long, RecordBatch>> committed = new HashMap<>();

    private final Map<Replica, Long> checkedTo = new HashMap<>();

    LinkedCluster(Cluster cluster) {
        this.cluster = cluster;
        this.source = cluster.source;
    }

    void start() {
        cluster.machines.forEach(Machine::start);
        new Progress(cluster).awaitRecovery();
        cluster.runUntil(
                () -> cluster.processes().stream()
                        .allMatch(process -> process.image().isEnabled(Feature.LINKS)),
                PATIENCE);
        var everything = new Link.Scope(".*", "", ".*", true, true);
        if (ask(admin -> admin.create(NAME, List.of(SimulatedSource.ADDRESS), Map.of(), everything, false))
                .isEmpty()) throw new Violation("The link is not created");
        cluster.time.repeat(ofMillis(3), this::check);
    }

    /** Tries on one broker after another, as an operator would. */
    CutOver.Result promote() {
        return cutOver(admin -> admin.promote(NAME, Optional.empty(), ofSeconds(1)));
    }

    /** The link goes on. */
    void promoteTheTopic() {
        cutOver(admin -> admin.promote(NAME, Optional.of(SimulatedSource.TOPIC), ofSeconds(1)));
    }

    boolean isCutOver() {
        return cluster.ledger.stored().links().copying(topic()).isEmpty();
    }

    void failOver() {
        cutOver(admin -> admin.failOver(NAME, Optional.empty()));
    }

    LinkStatus status() {
        return ask(admin -> admin.status(NAME)).orElseThrow();
    }

    Topic topic() {
        return cluster.ledger.stored().topic(SimulatedSource.TOPIC).orElseThrow();
    }

    PartitionState state(int partition) {
        return cluster.ledger.stored().partition(topic(), partition);
    }

    PartitionLog log(int nodeId, int partition) {
        Replica replica = cluster.machine(nodeId)
                .process()
                .orElseThrow()
                .node
                .replicas()
                .find(new TopicIdPartition(topic().id(), partition));
        return replica.log();
    }

    long committedEnd(int partition) {
        var last = committed(partition).lastEntry();
        return last == null ? 0 : last.getValue().endOffset();
    }

    /** Writes under a producer id that the source has used too. Returns the batch's offset. */
    long write(int partition, long producerId, int sequence) {
        var key = new TopicIdPartition(topic().id(), partition);
        for (long deadlineNs = cluster.time.nowNs() + PATIENCE.toNanos();
                cluster.time.nowNs() < deadlineNs;
                cluster.run(ofMillis(100))) {
            if (!state(partition).hasLeader()) continue;
            var batch = new RecordBatch(new BatchBuilder()
                    .idempotent(producerId, (short) 0, sequence)
                    .add(2, null, null)
                    .build());
            var answer = new CompletableFuture<Requests.Answer>();
            new Requests(cluster).produce(state(partition).leader(), key, batch, Acks.ALL, answer::complete);
            cluster.runUntil(answer::isDone, PATIENCE);
            if (answer.join().succeeded()) return answer.join().offset();
            if (answer.join().error() == Errors.OUT_OF_ORDER_SEQUENCE_NUMBER)
                throw new Violation(
                        "A new producer %d is taken for the source's in partition %d", producerId, partition);
        }
        throw new Violation("No progress: partition %d accepts no write", partition);
    }

    /** Stores an offset of the group in partition 0, as a link does that has read it at that time. */
    Errors importOffset(long offset, long readAtMs) {
        var request = new OffsetCommitRequestData()
                .setGroupId(SimulatedSource.GROUP)
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setName(SimulatedSource.TOPIC)
                        .setPartitions(List.of(new OffsetCommitRequestPartition().setCommittedOffset(offset)))));
        OffsetTag.IMPORTED_AT.write(request.unknownTaggedFields(), readAtMs);
        ClusterClient client = cluster.processes().get(0).client();
        var reply = Futures.startOn(
                client.loop(),
                () -> client.sendToCoordinator(SimulatedSource.GROUP, request, OffsetCommitResponseData.class));
        cluster.runUntil(reply::isDone, PATIENCE);
        return Errors.forCode(reply.join().topics().get(0).partitions().get(0).errorCode());
    }

    Map<TopicPartition, Long> groupOffsets() {
        ClusterClient client = cluster.processes().get(0).client();
        var offsets = Futures.startOn(
                client.loop(),
                () -> client.retrying(() ->
                        new GroupOffsets(client).committed(SimulatedSource.GROUP, TopicPartition.allOf(topic()))));
        cluster.runUntil(offsets::isDone, PATIENCE);
        return offsets.getNow(Map.of());
    }

    /**
     * Once the cluster has recovered: every replica has all that was committed, no open transaction, and after the cut-over the
     * same producers.
     */
    void checkReplicasAgree() {
        for (int partition = 0; partition < topic().partitionCount(); partition++) {
            int index = partition;
            Progress.await(
                    cluster,
                    () -> state(index).replicas().stream()
                            .filter(nodeId -> log(nodeId, index).lastStableOffset()
                                    < log(state(index).leader(), index).endOffset())
                            .findFirst()
                            .map(nodeId -> "broker " + nodeId + " has an open transaction in partition " + index
                                    + ", or is behind"));
            checkEveryTransactionHasAMarker(log(state(partition).leader(), partition));
            for (int nodeId : state(partition).replicas()) {
                PartitionLog log = log(nodeId, partition);
                if (log.endOffset() < committedEnd(partition))
                    throw new Violation("Broker %d has lost the end of partition %d", nodeId, partition);
                if (isCutOver()
                        && !producersOf(log)
                                .equals(producersOf(log(state(partition).leader(), partition))))
                    throw new Violation(
                            "Broker %d knows %s in partition %d, unlike its leader",
                            nodeId, producersOf(log), partition);
            }
        }
    }

    /** Without one, its records would pass for committed. */
    private static void checkEveryTransactionHasAMarker(PartitionLog log) {
        Set<Long> open = new TreeSet<>();
        for (long offset = log.startOffset(); offset < log.highWatermark(); ) {
            for (RecordBatch batch : read(log, offset)) {
                if (batch.isControl()) open.remove(batch.producerId());
                else if (batch.isTransactional()) open.add(batch.producerId());
                offset = batch.endOffset();
            }
        }
        if (!open.isEmpty()) throw new Violation("%s has no marker for producers %s", log, open);
    }

    private static Set<ProducerStatus> producersOf(PartitionLog log) {
        return Set.copyOf(log.producers());
    }

    private CutOver.Result cutOver(Function<LinkAdmin, CompletableFuture<CutOver.Result>> attempt) {
        List<LinkFinding> findings = List.of();
        for (long deadlineNs = cluster.time.nowNs() + 2 * PATIENCE.toNanos();
                cluster.time.nowNs() < deadlineNs;
                cluster.run(ofMillis(200))) {
            Optional<CutOver.Result> result = ask(attempt);
            if (result.isPresent() && result.get().isDone()) return result.get();
            if (result.isPresent()) findings = result.get().findings();
        }
        throw new Violation("No progress: the cut-over finds %s", findings);
    }

    /** Empty if the broker fails, or is too slow. */
    private <T> Optional<T> ask(Function<LinkAdmin, CompletableFuture<T>> request) {
        if (cluster.processes().isEmpty()) return Optional.empty();
        BrokerProcess broker = cluster.anyOf(cluster.processes());
        CompletableFuture<T> answer = request.apply(new LinkAdmin(broker.links));
        cluster.runUntil(() -> answer.isDone() || !broker.isAlive(), ofSeconds(20));
        return answer.isDone() && !answer.isCompletedExceptionally() ? Optional.of(answer.join()) : Optional.empty();
    }

    private void check() {
        for (BrokerProcess process : cluster.processes()) {
            for (Replica replica : process.node.replicas().all()) {
                if (replica.link() != null) check("broker " + process.nodeId, replica);
            }
        }
    }

    /** What is below a high watermark is the source's, up to the cut-over, and never changes. */
    private void check(String witness, Replica replica) {
        PartitionLog log = replica.log();
        int partition = replica.key().partition();
        SourceLog original = source.partitions.get(partition);
        if (log.startOffset() > original.startOffset)
            throw new Violation("%s: %s dropped the records below %d unasked", replica, witness, log.startOffset());
        long offset = Math.max(log.startOffset(), Math.min(checkedTo.getOrDefault(replica, 0L), log.highWatermark()));
        for (RecordBatch batch : offset < log.highWatermark() ? read(log, offset) : List.<RecordBatch>of()) {
            boolean isImported = batch.leaderEpoch() < replica.link().epochFloor();
            if (isImported && !batch.equals(original.written.get(batch.baseOffset())))
                throw new Violation(
                        "%s: %s has a batch at offset %d that is not the source's",
                        replica, witness, batch.baseOffset());
            if (!original.keptBetween(offset, batch.baseOffset()).isEmpty())
                throw new Violation(
                        "%s: %s lacks records between offsets %d and %d", replica, witness, offset, batch.baseOffset());
            if (!committed(partition)
                    .computeIfAbsent(batch.baseOffset(), first -> batch)
                    .equals(batch))
                throw new Violation(
                        "%s: %s has another batch at offset %d than was committed",
                        replica, witness, batch.baseOffset());
            offset = batch.endOffset();
        }
        checkedTo.put(replica, offset);
    }

    private NavigableMap<Long, RecordBatch> committed(int partition) {
        return committed.computeIfAbsent(partition, first -> new TreeMap<>());
    }

    private static List<RecordBatch> read(PartitionLog log, long offset) {
        try {
            LogSlice slice = log.read(offset, log.highWatermark(), 1 << 20, OversizePolicy.ALLOW_FIRST_BATCH);
            ByteBuffer bytes = slice.copy();
            slice.release();
            return RecordBatch.split(bytes);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
