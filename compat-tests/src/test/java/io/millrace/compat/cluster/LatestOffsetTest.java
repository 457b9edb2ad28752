package io.millrace.compat.cluster;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class LatestOffsetTest extends ThreeBrokers {
    @Test
    void theLatestOffsetNeverGoesBackAcrossAFailoverWithWritesInFlight() {
        Topic topic = topicOn(List.of(1, 2, 3), Map.of());
        var answers = new ArrayList<Long>();
        try (var load = Load.steady(clients, topic)) {
            load.awaitProgress();
            ask(topic, answers);

            cluster.broker(1).kill();

            ask(topic, answers);
            load.awaitProgress();
            load.verify();
        }
        assertThat(answers).isSorted();
    }

    /** Asks every running broker without a pause, so as to catch a new leader's first answers. */
    private void ask(Topic topic, List<Long> answers) {
        int wanted = answers.size() + 50;
        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            for (Broker broker :
                    cluster.brokers().stream().filter(Broker::isRunning).toList()) {
                try (var partition = partitionAt(broker.id(), topic)) {
                    var reply = partition.listOffsets(Requests.LATEST);
                    if (reply.errorCode() == 0) {
                        answers.add(reply.offset());
                    }
                }
            }
            return answers.size() >= wanted;
        });
    }
}
