package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;

/** The generator counts only what a real client would also find, and notices when the broker's answer is wrong. */
@CompatTest
class GeneratorTest {
    private final Broker broker;
    private final Clients clients;
    private final Topic topic;

    GeneratorTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        this.topic = clients.createTopic(1, Map.of());
    }

    @Test
    void whatItCountsIsStoredAndCanBeFetchedBack() {
        var offsets = new Offsets(0, Shape.BULK.records());
        drive(producer(offsets, Shape.BULK, 12));
        assertThat(offsets.end()).isEqualTo(12 * 250);
        assertThat(clients.readAll(topic)).hasSize(12 * 250).allMatch(each -> each.serializedValueSize() == 1_000);

        drive(new FetchLane(topic.id(), 0, offsets.end()));
        assertThatThrownBy(() -> drive(new FetchLane(topic.id(), 0, offsets.end() + 1)))
                .hasMessageContaining("nothing at offset 3000");
    }

    @Test
    void manyConnectionsFillOnePartition() {
        var offsets = new Offsets(0, 1);
        var producers = Stream.generate(() -> producer(offsets, Shape.CONTENDED, 20))
                .limit(8)
                .toList();
        Generator.drive(producers, Collections.nCopies(8, broker.port()), Optional.empty());
        assertThat(offsets.end()).isEqualTo(160);
        assertThat(clients.endOffsets(topic).values()).containsExactly(160L);
    }

    @Test
    void anUnexpectedOffsetEndsTheRun() {
        clients.fill(topic, 1);
        assertThatThrownBy(() -> drive(producer(new Offsets(0, 1), Shape.SMALL, 10)))
                .hasMessageContaining("leaves a gap");
    }

    @Test
    void aRefusalEndsTheRun() {
        assertThatThrownBy(() -> drive(producer(new Offsets(9, 1), Shape.SMALL, 10)))
                .hasMessageContaining("refused with UNKNOWN_TOPIC");
    }

    private ProduceLane producer(Offsets offsets, Shape shape, int requests) {
        var finish = new ProduceLane.Finish(Duration.ofMinutes(1), requests);
        return new ProduceLane(topic.id(), offsets, shape, finish, new Histogram(3));
    }

    private void drive(Lane lane) {
        Generator.drive(List.of(lane), List.of(broker.port()), Optional.empty());
    }
}
