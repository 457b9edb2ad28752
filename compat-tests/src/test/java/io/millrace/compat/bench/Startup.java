package io.millrace.compat.bench;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.RawClient;
import java.io.UncheckedIOException;
import java.time.Duration;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;

/** What a broker costs before it has done anything. */
final class Startup {
    private static final Duration KNOCK_INTERVAL = Duration.ofMillis(5);
    private static final Duration SETTLING = Duration.ofSeconds(2);

    private Startup() {}

    static void measure(Stage stage) {
        // Untimed: it fills the page cache, and Millrace's first launch after a build makes its class-data archive.
        stage.ownCluster(1).start().close();
        for (int i = 0; i < stage.plan().runs(); i++) {
            try (Cluster fresh = stage.ownCluster(1).create()) {
                Broker broker = fresh.broker(1);
                stage.note(Figure.LAUNCH, secondsToFirstReply(broker));
                stage.note(Figure.IDLE_MEMORY, idleMegabytes(broker));
            }
        }
    }

    /** Launches the broker on an empty data directory. Kafka's format step is not counted. */
    private static double secondsToFirstReply(Broker broker) {
        broker.format();
        // Loads the classes that knocking needs, which would otherwise compete with the launch.
        RawClient.frame(new ApiVersionsRequestData(), 0, 0);
        var knocking = eventually().pollInterval(KNOCK_INTERVAL);
        knocking.until(() -> !answers(broker));

        long startNs = System.nanoTime();
        broker.launch();
        knocking.failFast("the broker exited", () -> !broker.isRunning()).until(() -> answers(broker));
        return (System.nanoTime() - startNs) / 1e9;
    }

    private static double idleMegabytes(Broker broker) {
        broker.awaitReady();
        Machine.pause(SETTLING);
        return Machine.residentMegabytes(broker);
    }

    private static boolean answers(Broker broker) {
        try (var client = broker.connect()) {
            var reply = client.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class);
            return reply.errorCode() == 0;
        } catch (UncheckedIOException notListening) {
            return false;
        }
    }
}
