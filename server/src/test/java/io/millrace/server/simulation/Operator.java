package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignablePartition;
import org.apache.kafka.common.message.AlterPartitionReassignmentsRequestData.ReassignableTopic;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDir;
import org.apache.kafka.common.message.AlterReplicaLogDirsRequestData.AlterReplicaLogDirTopic;
import org.apache.kafka.common.message.ElectLeadersRequestData;

/** Administers the cluster through any of its brokers, and never waits to hear how it went. */
final class Operator {

    private final Cluster cluster;
    private final Random random;
    private final Plan plan;
    private final RandomTopics topics;
    private final Map<String, String> queueSettings;

    Operator(Cluster cluster, Plan plan) {
        this.cluster = cluster;
        this.random = cluster.random;
        this.plan = plan;
        this.topics = new RandomTopics(random, cluster.profile.brokers());
        this.queueSettings = JobQueue.anySettings(random);
    }

    /** Those that the plan needs and the store lacks. */
    void createTopics() {
        for (Workload workload : plan.workloads()) {
            if (workload.hasTopic())
                create(
                        workload.topicName(),
                        image -> topics.of(workload, image)
                                .map(topic -> cluster.bucket.isGiven && random.nextInt(4) > 0 ? tiered(topic) : topic));
        }
        if (plan.has(Workload.TRANSACTIONS)) create(InternalTopic.TRANSACTIONS);
        if (plan.has(Workload.TRANSACTIONS) || plan.has(Workload.GROUPS) || plan.has(Workload.QUEUES))
            create(InternalTopic.OFFSETS);
        if (plan.has(Workload.QUEUES)) setUpQueue();
    }

    /** The settings come first, so that a broker which knows the dead-letter topic knows them too. */
    private void setUpQueue() {
        var scope = ConfigScope.group(JobQueue.ID);
        if (!cluster.ledger.stored().configs(scope).isEmpty()) {
            create(JobQueue.DEAD_LETTERS, topics::ofDeadLetters);
            return;
        }
        update(image ->
                new MetadataUpdate(image).putConfigs(scope, queueSettings).yielding(true));
    }

    void act() {
        createTopics();
        for (Workload workload : plan.workloads()) {
            if (random.nextInt(3) == 0)
                cluster.ledger.stored().topic(workload.topicName()).ifPresent(topic -> tend(workload, topic));
        }
        if (plan.has(Workload.MOVES)) moveReplicas();
        switch (random.nextInt(6)) {
            case 0 -> electPreferredLeaders();
            case 1 -> moveLeader();
            default -> {}
        }
    }

    /** Sends some of a broker's replicas to one of its disks, again and again while the faults last. */
    void keepMovingBetweenDisks() {
        if (!cluster.isStormy()) return;
        through(broker -> {
            var directory = new AlterReplicaLogDir()
                    .setPath(cluster.anyOf(broker.machine.logDirs()).toString());
            for (History history : cluster.ledger.heldBy(broker.nodeId)) {
                if (random.nextBoolean()) continue;
                cluster.note("%s is to move to %s on broker %d", history, directory.path(), broker.nodeId);
                directory
                        .topics()
                        .add(new AlterReplicaLogDirTopic()
                                .setName(history.topicName)
                                .setPartitions(List.of(history.key.partition())));
            }
            var request = new AlterReplicaLogDirsRequestData();
            request.dirs().add(directory);
            return broker.apis.handle(request, 2);
        });
        cluster.time.schedule(cluster.anyTime(20, 500), this::keepMovingBetweenDisks);
    }

    /** Takes every broker through an upgrade, in any order, and may not wait for the last ones before raising the levels. */
    void upgrade() {
        long mostMs = plan.storm().toMillis() * 2 / 3;
        for (Machine machine : cluster.machines)
            cluster.time.schedule(Duration.ofMillis(random.nextLong(mostMs)), machine::upgrade);
        if (random.nextBoolean()) return;
        cluster.time.schedule(
                Duration.ofMillis(random.nextLong(mostMs)),
                () -> update(image -> image.clusterId().isEmpty()
                        ? UpdateResult.none(false)
                        : new MetadataUpdate(image)
                                .raiseFeatures(FeatureLevels.SUPPORTED)
                                .yielding(true)));
    }

    /** Unless it is compacted. Most keep so little that readers and new replicas need the bucket. */
    private Topic tiered(Topic topic) {
        if (TopicRules.compacts(topic)) return topic;
        return TopicRules.with(
                TopicRules.with(topic, TieredTopic.SETTING, true),
                TopicRules.LOCAL_RETENTION_BYTES,
                cluster.anyOf(List.of(-1, 0, 500, 500, 2000)));
    }

    private void tend(Workload workload, Topic topic) {
        if (cluster.bucket.isGiven
                && workload != Workload.GROUPS
                && (!TieredTopic.isAskedBy(topic) || (workload == Workload.RETUNED && random.nextInt(4) == 0))) {
            cluster.note("remote storage is to be turned on or off for %s", topic.name());
            change(
                    topic.name(),
                    (update, present) -> update.putTopic(
                            TieredTopic.isAskedBy(present)
                                    ? TopicRules.with(present, TieredTopic.SETTING, false)
                                    : tiered(present)));
        }
        switch (workload) {
            case PASSING -> delete(topic.name());
            case TRIMMED, UNCLEAN -> deleteRecords(topic);
            case RETUNED -> {
                if (random.nextInt(4) == 0) addPartition(topic.name());
                else changeMinIsr(topic.name());
            }
            default -> {}
        }
    }

    private void moveReplicas() {
        List<History> partitions = cluster.ledger.present();
        int nodeId = cluster.anyOf(cluster.machines).nodeId;
        switch (random.nextInt(8)) {
            case 0 -> {
                cluster.note("broker %d is to be drained, or no longer", nodeId);
                update(image -> (image.brokers().isDraining(nodeId)
                                ? new MetadataUpdate(image).undrain(nodeId)
                                : new MetadataUpdate(image).drain(nodeId))
                        .yielding(true));
            }
            case 1, 2 ->
                partitions.stream()
                        .filter(partition -> cluster.ledger
                                .stored()
                                .reassignment(partition.key)
                                .isPresent())
                        .findFirst()
                        .ifPresent(partition -> reassign(partition, null));
            case 3, 4, 5 -> {
                if (partitions.isEmpty()) return;
                History partition = cluster.anyOf(partitions);
                reassign(partition, anyTarget(partition));
            }
            default -> {}
        }
    }

    /** Most keep the number of replicas. */
    private List<Integer> anyTarget(History partition) {
        MetadataImage stored = cluster.ledger.stored();
        List<Integer> nodeIds = cluster.machines.stream()
                .map(machine -> machine.nodeId)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.shuffle(nodeIds, random);
        int factor = stored.replicationFactor(
                stored.topic(partition.key.topicId()).orElseThrow(), partition.key.partition());
        return nodeIds.subList(0, random.nextInt(5) > 0 ? factor : random.nextInt(1, nodeIds.size() + 1));
    }

    /** A null target cancels the move. */
    private void reassign(History partition, List<Integer> target) {
        cluster.note("%s is to move %s", partition, target == null ? "back" : "to " + target);
        var wish = new ReassignablePartition()
                .setPartitionIndex(partition.key.partition())
                .setReplicas(target);
        var request = new AlterPartitionReassignmentsRequestData()
                .setTopics(List.of(
                        new ReassignableTopic().setName(partition.topicName).setPartitions(List.of(wish))));
        through(broker -> broker.apis.handle(request, 0));
    }

    private void create(InternalTopic topic) {
        create(topic.topicName(), image -> topics.of(topic, image));
    }

    private void create(String name, Function<MetadataImage, Optional<Topic>> design) {
        if (cluster.ledger.stored().topic(name).isPresent()) return;
        update(image -> design.apply(image)
                .filter(topic -> image.topic(name).isEmpty())
                .map(topic -> new MetadataUpdate(image).putTopic(topic).yielding(true))
                .orElse(UpdateResult.none(false)));
    }

    /** To any live member of the ISR, as a preferred election does once the replicas have been reordered. */
    private void moveLeader() {
        List<History> partitions = cluster.ledger.present();
        if (partitions.isEmpty()) return;
        TopicIdPartition key = cluster.anyOf(partitions).key;
        int nodeId = cluster.anyOf(cluster.machines).nodeId;
        update(image -> image.partition(key)
                .filter(state -> state.leader() != nodeId
                        && state.isr().contains(nodeId)
                        && image.brokers().isLive(nodeId))
                .map(state -> new MetadataUpdate(image)
                        .relyingOnBroker(nodeId)
                        .putPartition(key, state.ledBy(nodeId))
                        .yielding(true))
                .orElse(UpdateResult.none(false)));
    }

    private void delete(String name) {
        change(name, MetadataUpdate::deleteTopic);
    }

    private void changeMinIsr(String name) {
        change(
                name,
                (update, topic) -> update.putTopic(TopicRules.withMinIsr(
                        topic, random.nextInt(topic.placement().get(0).size()) + 1)));
    }

    private void addPartition(String name) {
        change(name, (update, topic) -> {
            List<Integer> replicas = new ArrayList<>(topic.placement().get(0));
            Collections.shuffle(replicas, random);
            return topic.partitionCount() > 1 ? update : update.putTopic(topic.withMorePartitions(List.of(replicas)));
        });
    }

    private void deleteRecords(Topic topic) {
        History history = cluster.ledger.of(new TopicIdPartition(topic.id(), 0));
        PartitionState state = history.stored().orElseThrow();
        if (!state.hasLeader()) return;
        var requests = new Requests(cluster);
        requests.latestOffset(state.leader(), history.key, state.leaderEpoch(), latest -> {
            long offset = latest.offset() - (random.nextBoolean() ? 0 : random.nextInt(20));
            if (offset > 0) requests.deleteRecords(state.leader(), history.key, offset, ignored -> {});
        });
    }

    private void electPreferredLeaders() {
        var everyPartition = new ElectLeadersRequestData().setTopicPartitions(null);
        through(broker -> broker.apis.handle(everyPartition, 2));
    }

    private void change(String name, BiFunction<MetadataUpdate, Topic, MetadataUpdate> change) {
        update(image -> image.topic(name)
                .map(topic -> change.apply(new MetadataUpdate(image), topic).yielding(true))
                .orElse(UpdateResult.none(false)));
    }

    private void update(Function<MetadataImage, UpdateResult<Boolean>> plan) {
        through(broker -> broker.node.metadata().update(plan));
    }

    private void through(Function<BrokerProcess, CompletableFuture<?>> request) {
        cluster.anyOf(cluster.machines)
                .process()
                .ifPresent(broker ->
                        broker.requestLoop.execute(() -> cluster.time.await(request.apply(broker), (done, failure) -> {
                            if (failure != null && !(failure instanceof MetadataUnavailable)) {
                                throw new IllegalStateException("A change of metadata failed", failure);
                            }
                        })));
    }
}
