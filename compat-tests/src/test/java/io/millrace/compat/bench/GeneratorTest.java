package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
        ProduceLane producer = producer(0, Shape.BULK, 12);
        drive(producer);
        assertThat(producer.endOffset()).isEqualTo(12 * 250);
        assertThat(clients.readAll(topic)).hasSize(12 * 250).allMatch(each -> each.serializedValueSize() == 1_000);

        drive(new FetchLane(topic.id(), 0, producer.endOffset()));
        assertThatThrownBy(() -> drive(new FetchLane(topic.id(), 0, producer.endOffset() + 1)))
                .hasMessageContaining("nothing at offset 3000");
    }

    @Test
    void anUnexpectedOffsetEndsTheRun() {
        clients.fill(topic, 1);
        assertThatThrownBy(() -> drive(producer(0, Shape.SMALL, 10))).hasMessageContaining("offset 1 in place of 0");
    }

    @Test
    void aRefusalEndsTheRun() {
        assertThatThrownBy(() -> drive(producer(9, Shape.SMALL, 10)))
                .hasMessageContaining("refused with UNKNOWN_TOPIC");
    }

    private ProduceLane producer(int partition, Shape shape, int requests) {
        var finish = new ProduceLane.Finish(Duration.ofMinutes(1), requests);
        return new ProduceLane(topic.id(), partition, shape, finish, new Histogram(3));
    }

    private void drive(Lane lane) {
        Generator.drive(List.of(lane), List.of(broker.port()), Optional.empty());
    }
}
