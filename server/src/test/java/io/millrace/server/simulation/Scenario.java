package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.Replica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;

/**
 * A stage for one scripted race: a partition on brokers A, B and C, led by A, and a fourth broker that is the controller.
 * The checks of a random run hold throughout, and at the end every fault is undone and the cluster must recover.
 *
 * <p>A step that cannot be staged throws {@link IllegalStateException}, which does not count as catching a mutant.
 */
final class Scenario {
    static final int A = 1;
    static final int B = 2;
    static final int C = 3;
    static final int CONTROLLER = 4;

    private static final Duration PATIENCE = ofSeconds(15);

    /** Its hash is not 0, or the partition would have the first fetcher however many there are. */
    private static final Uuid TOPIC_ID = new Uuid(1, 2);

    private static final TopicIdPartition KEY = new TopicIdPartition(TOPIC_ID, 0);

    final Cluster cluster;

    private final Requests requests;
    private final MetadataManager admin;
    private final List<Gate> held = new ArrayList<>();
    private boolean waived;

    private Scenario(Duration maxLag) {
        cluster = new Cluster(new Random(1), new Profile(4, ofSeconds(2), maxLag, 1, 1 << 20, false, false));
        requests = new Requests(cluster);
        admin = new MetadataManager(cluster.store.connect(), cluster.time);
    }

    /** With {@code min.insync.replicas} 2, and followers dropped when they lag by a second. */
    static void play(Consumer<Scenario> script) {
        play(ofSeconds(1), TopicRules.Flush.IN_BACKGROUND, script);
    }

    static void play(Duration maxLag, TopicRules.Flush flush, Consumer<Scenario> script) {
        play(new Scenario(maxLag), flush, script);
    }

    /** With these brokers on an {@link EarlierRelease}. The controller founds the cluster, so it must be among them. */
    static void playBeforeUpgrade(List<Integer> nodeIds, Consumer<Scenario> script) {
        var scenario = new Scenario(ofSeconds(1));
        nodeIds.forEach(nodeId -> scenario.machine(nodeId).isUpgraded = false);
        play(scenario, TopicRules.Flush.IN_BACKGROUND, script);
    }

    /** With remote storage, and no local retention. */
    static void playTiered(Consumer<Scenario> script) {
        var scenario = new Scenario(ofSeconds(1));
        scenario.cluster.bucket.isGiven = true;
        play(scenario, TopicRules.Flush.BEFORE_COMMIT, s -> {
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, 0);
            s.tune(TieredTopic.SETTING, true);
            script.accept(s);
        });
    }

    private static void play(Scenario scenario, TopicRules.Flush flush, Consumer<Scenario> script) {
        scenario.cluster.narrate("The scenario", () -> {
            scenario.setUp(flush);
            script.accept(scenario);
            List.copyOf(scenario.held).forEach(scenario::release);
            var progress = new Progress(scenario.cluster);
            progress.awaitRecovery();
            progress.checkWritesAndReads();
            progress.awaitTidyBucket();
            scenario.stage(scenario.waived || scenario.history().isPromised(), "the losses to stay within the promise");
        });
    }

    Machine machine(int nodeId) {
        return cluster.machine(nodeId);
    }

    BrokerProcess broker(int nodeId) {
        return machine(nodeId).process().orElseThrow();
    }

    Gate link(int from, int to) {
        return cluster.network.link(from, to).gate;
    }

    PartitionState state() {
        return history().stored().orElseThrow();
    }

    MetadataImage stored() {
        return cluster.ledger.stored();
    }

    History history() {
        return cluster.ledger.of(KEY);
    }

    Optional<Replica> replica(int nodeId) {
        return broker(nodeId).node.replicas().all().stream()
                .filter(replica -> replica.key().equals(KEY))
                .findFirst();
    }

    PartitionLog log(int nodeId) {
        return replica(nodeId).orElseThrow().log();
    }

    void hold(Gate... gates) {
        held.addAll(List.of(gates));
        List.of(gates).forEach(Gate::close);
    }

    void release(Gate... gates) {
        for (Gate gate : gates) {
            stage(held.remove(gate), "a gate to be held");
            gate.open();
        }
    }

    void pass(Duration duration) {
        cluster.run(duration);
    }

    void await(String what, BooleanSupplier condition) {
        stage(cluster.runUntil(condition, PATIENCE, ofMillis(1)), what);
    }

    void awaitIsr(Integer... members) {
        await("the ISR to be " + List.of(members), () -> state().isr().equals(List.of(members)));
    }

    void awaitAdmission(int nodeId) {
        await("broker " + nodeId + " to be admitted", () -> cluster.ledger.isAdmitted(broker(nodeId)));
    }

    void stage(boolean staged, String what) {
        if (!staged) throw new IllegalStateException("The scenario needs " + what);
    }

    /** Sends one record to the leader and waits for the answer, whatever it is. */
    Requests.Answer write(Acks acks) {
        RecordBatch batch = cluster.ledger.newBatch(history(), 1).encode(new BatchBuilder());
        return ask(onAnswer -> requests.produce(state().leader(), KEY, batch, acks, onAnswer));
    }

    void commit() {
        stage(write(Acks.ALL).succeeded(), "a record to be committed");
    }

    /** Leaves a record in the leader's log without waiting for followers. */
    void append() {
        stage(write(Acks.LEADER).succeeded(), "a record to be appended");
    }

    Requests.Answer fetch(int nodeId, long offset) {
        return ask(onAnswer ->
                requests.fetch(nodeId, KEY, state().leaderEpoch(), offset, IsolationLevel.READ_UNCOMMITTED, onAnswer));
    }

    Requests.Answer latestOffset(int nodeId) {
        return ask(onAnswer -> requests.latestOffset(nodeId, KEY, state().leaderEpoch(), onAnswer));
    }

    /** Moves the lead within the ISR, as a preferred election may at any time, and waits until the new leader knows. */
    void elect(int nodeId) {
        elect(history(), nodeId);
    }

    void elect(History partition, int nodeId) {
        TopicIdPartition key = partition.key;
        stage(partition.stored().orElseThrow().isr().contains(nodeId), "broker " + nodeId + " to be in sync");
        change(image -> new MetadataUpdate(image)
                .putPartition(key, image.partition(key).orElseThrow().ledBy(nodeId)));
        int epoch = partition.stored().orElseThrow().leaderEpoch();
        await(
                "broker " + nodeId + " to lead",
                () -> broker(nodeId).image().partition(key).orElseThrow().leaderEpoch() == epoch);
    }

    /** With one partition, on A, B and C. */
    History createTopic(String name, TopicRules.Flush flush) {
        Topic topic = TopicRules.topic(new Uuid(3, name.hashCode()), name, List.of(List.of(A, B, C)), 2, flush);
        change(image -> new MetadataUpdate(image).putTopic(topic));
        pass(ofMillis(300));
        return cluster.ledger.of(new TopicIdPartition(topic.id(), 0));
    }

    /** With one partition, which the first of the replicas leads. */
    History createInternal(InternalTopic internal, Integer... replicas) {
        Topic topic = TopicRules.topic(
                new Uuid(2, internal.topicName().length()),
                internal.topicName(),
                List.of(List.of(replicas)),
                2,
                TopicRules.Flush.IN_BACKGROUND);
        change(image -> new MetadataUpdate(image).putTopic(TopicRules.with(topic, TopicRules.DELETE_RETENTION_MS, 0)));
        pass(ofMillis(300));
        return cluster.ledger.of(new TopicIdPartition(topic.id(), 0));
    }

    <R> R succeed(Consumer<Consumer<Route.Reply<R>>> request) {
        Route.Reply<R> reply = ask(request);
        stage(reply.succeeded(), "a request to succeed, not " + reply.error());
        return reply.body();
    }

    /** Returns once the leader has moved its start, whatever the followers have done. */
    void deleteAllRecords() {
        long endOffset = history().committedEnd();
        requests.deleteRecords(state().leader(), KEY, endOffset, ignored -> {});
        await("the leader to delete its records", () -> log(state().leader()).startOffset() == endOffset);
    }

    /** Starts a broker of this id on a new machine. The old one is left as it is. */
    void replaceMachine(int nodeId) {
        cluster.machines.set(nodeId - 1, new Machine(cluster, nodeId));
        machine(nodeId).wipe();
        machine(nodeId).start();
    }

    void stopCleanly(int nodeId) {
        broker(nodeId).shutDown(() -> {});
        await("broker " + nodeId + " to stop", () -> machine(nodeId).process().isEmpty());
    }

    /** As an operator might, to make room on a stopped broker. */
    void removeFolder(int nodeId) {
        try {
            machine(nodeId).disk.rename(machine(nodeId).path().resolve("t-0"), Path.of("/elsewhere"));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        cluster.ledger.onLoss(nodeId, LossBudget.Loss.DISK);
    }

    void revokeLease(int nodeId) {
        long leaseId = stored().brokers().registration(nodeId).orElseThrow().leaseId();
        await("a lease to be revoked", cluster.store.connect().revokeLease(leaseId)::isDone);
    }

    void takeStoreDown(Duration duration) {
        cluster.store.setDown(true);
        pass(duration);
        cluster.store.setDown(false);
    }

    /** As the operator may, when no replica that is known to be complete is left. */
    void electUncleanly(int nodeId) {
        history().budget.waive();
        waived = true;
        change(image -> new MetadataUpdate(image)
                .putPartition(KEY, image.partition(KEY).orElseThrow().ledUncleanlyBy(nodeId)));
    }

    void reassign(Integer... target) {
        var wish = new ReassignablePartition().setReplicas(List.of(target));
        var request = new AlterPartitionReassignmentsRequestData()
                .setTopics(List.of(new ReassignableTopic().setName("t").setPartitions(List.of(wish))));
        await("a move to be accepted", broker(CONTROLLER).apis.handle(request, 0)::isDone);
        await("the move to end", () -> state().replicas().equals(List.of(target)));
    }

    void tune(String setting, Object value) {
        change(image -> new MetadataUpdate(image)
                .putTopic(TopicRules.with(image.topic(TOPIC_ID).orElseThrow(), setting, value)));
        pass(ofMillis(50));
    }

    void setMinIsr(int minIsr) {
        change(image -> new MetadataUpdate(image)
                .putTopic(TopicRules.withMinIsr(image.topic(TOPIC_ID).orElseThrow(), minIsr)));
    }

    private void setUp(TopicRules.Flush flush) {
        admin.start();
        machine(CONTROLLER).start();
        awaitAdmission(CONTROLLER);
        cluster.machines.forEach(Machine::start);
        await("every broker to be live", () -> stored().brokers().live().size() == cluster.machines.size());
        change(image -> new MetadataUpdate(image)
                .putTopic(TopicRules.topic(TOPIC_ID, "t", List.of(List.of(A, B, C)), 2, flush)));
        pass(ofMillis(300));
    }

    void change(Function<MetadataImage, MetadataUpdate> plan) {
        CompletableFuture<Boolean> changed =
                admin.update(image -> plan.apply(image).yielding(true));
        await("a change of metadata", changed::isDone);
    }

    <T> T ask(Consumer<Consumer<T>> request) {
        var answer = new CompletableFuture<T>();
        request.accept(answer::complete);
        await("an answer", answer::isDone);
        return answer.join();
    }
}
