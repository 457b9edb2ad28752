package io.millrace.server.client.producer;

import static java.util.Objects.requireNonNullElse;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.producer.PartitionAccumulator.Pending;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.kafka.common.Uuid;

/**
 * Chooses each record's partition, and adds it to that partition's accumulator. Any thread may send. A partition has one
 * accumulator, on one of the loops, so its records share batches and keep their order wherever they come from.
 */
public final class InternalProducer {
    private final Supplier<MetadataImage> images;
    private final BiFunction<Topic, Integer, PartitionAccumulator> newAccumulator;
    private final Map<Uuid, TopicAccumulators> topics = new ConcurrentHashMap<>();

    public InternalProducer(ClusterClient client) {
        this(List.of(client));
    }

    /** @param clients one for each loop that is to own partitions */
    public InternalProducer(List<ClusterClient> clients) {
        this(clients.get(0)::image, (topic, partition) -> accumulatorOn(clients, topic, partition));
    }

    InternalProducer(Supplier<MetadataImage> images, BiFunction<Topic, Integer, PartitionAccumulator> newAccumulator) {
        this.images = images;
        this.newAccumulator = newAccumulator;
    }

    /**
     * Returns each record's outcome, which completes on its partition's loop. A record that fails takes with it the later
     * ones of this call for the same partition, so sending the failed ones again keeps their order.
     *
     * @param acks as in Kafka's protocol: -1 or 1
     */
    public List<CompletableFuture<RecordMetadata>> send(Topic topic, List<NewRecord> records, short acks) {
        // The image is read anew for each, since another loop may meanwhile add a topic that an older one lacks.
        if (!topics.containsKey(topic.id()))
            topics.keySet().removeIf(id -> images.get().topic(id).isEmpty());
        TopicAccumulators known = topics.computeIfAbsent(topic.id(), id -> new TopicAccumulators());
        int[] partitions = known.partitionsOf(records, topic, images.get());
        Map<Integer, List<Pending>> byPartition = new LinkedHashMap<>();
        List<CompletableFuture<RecordMetadata>> outcomes = new ArrayList<>(records.size());
        for (int i = 0; i < partitions.length; i++) {
            var pending = new Pending(records.get(i), new CompletableFuture<>());
            byPartition
                    .computeIfAbsent(partitions[i], first -> new ArrayList<>())
                    .add(pending);
            outcomes.add(pending.outcome());
        }
        byPartition.forEach((partition, together) -> known.byPartition
                .computeIfAbsent(partition, index -> newAccumulator.apply(topic, index))
                .add(together, acks));
        return outcomes;
    }

    private static PartitionAccumulator accumulatorOn(List<ClusterClient> clients, Topic topic, int partition) {
        ClusterClient owner = clients.get(Math.floorMod(topic.id().hashCode() + partition, clients.size()));
        return new PartitionAccumulator(
                owner.loop(),
                partition,
                new BatchSender(new LeaderSender(owner), new LeaderSender.Target(topic, partition)));
    }

    private static final class TopicAccumulators {
        private static final int ANY = -1;

        final Map<Integer, PartitionAccumulator> byPartition = new ConcurrentHashMap<>();
        private int lastInTurn = -1;

        int[] partitionsOf(List<NewRecord> records, Topic topic, MetadataImage image) {
            int[] partitions = new int[records.size()];
            Arrays.setAll(
                    partitions, i -> requireNonNullElse(records.get(i).partitionAmong(topic.partitionCount()), ANY));
            synchronized (this) {
                for (int i = 0; i < partitions.length; i++) {
                    if (partitions[i] == ANY) partitions[i] = nextInTurn(topic, image);
                }
            }
            return partitions;
        }

        private int nextInTurn(Topic topic, MetadataImage image) {
            for (int tried = 0; tried < topic.partitionCount(); tried++) {
                lastInTurn = (lastInTurn + 1) % topic.partitionCount();
                if (image.partition(topic, lastInTurn).hasLeader()) break;
            }
            return lastInTurn;
        }
    }
}
