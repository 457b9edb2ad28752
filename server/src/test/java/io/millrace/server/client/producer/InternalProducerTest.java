package io.millrace.server.client.producer;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.store.simulated.SimulatedStore;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class InternalProducerTest {
    private final SimulatedTime time = new SimulatedTime();
    private final MetadataManager metadata = new MetadataManager(new SimulatedStore(time, 1).connect(), time);
    private final InternalProducer producer = new InternalProducer(this::image, this::newAccumulator);
    private final List<String> accumulators = new ArrayList<>();

    /** What another loop does just after this one has read the image. */
    private final Queue<Runnable> meanwhile = new ArrayDeque<>();

    /** With a second accumulator, a partition's records could overtake each other. */
    @Test
    void aTopicThatAnotherLoopAddsWhileDeletedOnesAreDroppedKeepsItsAccumulator() {
        metadata.start();
        send(create(1, "old"));
        meanwhile.add(() -> send(create(3, "newest")));
        send(create(2, "new"));
        send(metadata.image().topic("newest").orElseThrow());

        assertThat(accumulators).containsExactlyInAnyOrder("old", "new", "newest");
    }

    private MetadataImage image() {
        MetadataImage read = metadata.image();
        if (!meanwhile.isEmpty()) meanwhile.remove().run();
        return read;
    }

    /** Its loop never runs, so it sends nothing. */
    private PartitionAccumulator newAccumulator(Topic topic, int partition) {
        accumulators.add(topic.name());
        return new PartitionAccumulator(new SimulatedTime(), partition, null);
    }

    private Topic create(int id, String name) {
        var topic = new Topic(new Uuid(0, id), name, List.of(List.of(1)), Map.of(), 1);
        var created = metadata.update(
                image -> new MetadataUpdate(image).putTopic(topic).yielding(topic));
        time.advance(Duration.ofSeconds(1));
        assertThat(created).isCompleted();
        return topic;
    }

    private void send(Topic topic) {
        producer.send(topic, List.of(new NewRecord(0, 0, null, null, List.of())), (short) -1);
    }
}
