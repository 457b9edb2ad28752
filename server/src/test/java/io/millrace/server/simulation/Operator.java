package io.millrace.server.simulation;

import io.millrace.coordinator.metadata.Draft;
import io.millrace.coordinator.metadata.Edit;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.InternalTopic;
import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.metadata.Placement;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.server.api.partition.ElectLeadersApi;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ElectLeadersRequestData;

/** Administers the cluster through any of its brokers, and never waits to hear how it went. */
final class Operator {
    private static final String STEADY = "steady";
    private static final String SYNCED = "synced";
    private static final String TRIMMED = "trimmed";
    private static final String RETUNED = "retuned";
    private static final String PASSING = "passing";
    private static final String UNCLEAN = "unclean";
    /** It starts on one replica, and the controller adds the others. */
    private static final String GROWING = InternalTopic.OFFSETS.topicName();

    private static final List<String> TOPICS = List.of(STEADY, SYNCED, TRIMMED, RETUNED, PASSING, UNCLEAN, GROWING);

    private final Cluster cluster;
    private final Random random;

    Operator(Cluster cluster) {
        this.cluster = cluster;
        this.random = cluster.random;
    }

    void act() {
        Image stored = cluster.ledger.stored();
        TOPICS.stream().filter(name -> stored.topic(name).isEmpty()).forEach(this::create);
        switch (random.nextInt(10)) {
            case 0 -> delete(PASSING);
            case 1, 2 -> changeMinIsr(RETUNED);
            case 3, 4 -> stored.topic(TRIMMED).ifPresent(this::deleteRecords);
            case 5 -> stored.topic(UNCLEAN).ifPresent(this::deleteRecords);
            case 6 -> addPartition(RETUNED);
            default -> electPreferredLeaders();
        }
    }

    private void create(String name) {
        var id = new Uuid(random.nextLong(), random.nextLong());
        boolean usual = name.equals(STEADY) || random.nextBoolean();
        int replicas = usual ? 3 : random.nextInt(1, cluster.profile.brokers() + 1);
        int minIsr = usual ? 2 : random.nextInt(1, replicas + 1);
        boolean syncs = name.equals(SYNCED) || (!name.equals(STEADY) && random.nextInt(4) == 0);
        TopicRules.Flush flush = syncs ? TopicRules.Flush.EVERY_MESSAGE : TopicRules.Flush.IN_BACKGROUND;
        int firstTurn = random.nextInt(100);
        update(image -> {
            var placement = new Placement(image.brokers());
            if (image.topic(name).isPresent() || placement.maxReplicas() < replicas) return Edit.none(false);
            List<List<Integer>> spread = placement.spread(1, name.equals(GROWING) ? 1 : replicas, firstTurn);
            Topic topic = TopicRules.topic(id, name, spread, minIsr, flush);
            return new Draft(image)
                    .putTopic(name.equals(UNCLEAN) ? TopicRules.withUncleanElections(topic) : topic)
                    .yielding(true);
        });
    }

    private void delete(String name) {
        change(name, Draft::deleteTopic);
    }

    private void changeMinIsr(String name) {
        change(
                name,
                (draft, topic) -> draft.putTopic(TopicRules.withMinIsr(
                        topic, random.nextInt(topic.placement().get(0).size()) + 1)));
    }

    private void addPartition(String name) {
        change(name, (draft, topic) -> {
            List<Integer> replicas = new ArrayList<>(topic.placement().get(0));
            Collections.shuffle(replicas, random);
            return topic.partitionCount() > 1 ? draft : draft.putTopic(topic.withMorePartitions(List.of(replicas)));
        });
    }

    private void deleteRecords(Topic topic) {
        History history = cluster.ledger.of(new PartitionKey(topic.id(), 0));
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
        through(broker -> new ElectLeadersApi(broker.node.metadata()).handle(everyPartition, new BareCall((short) 2)));
    }

    private void change(String name, BiFunction<Draft, Topic, Draft> change) {
        update(image -> image.topic(name)
                .map(topic -> change.apply(new Draft(image), topic).yielding(true))
                .orElse(Edit.none(false)));
    }

    private void update(Function<Image, Edit<Boolean>> plan) {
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
