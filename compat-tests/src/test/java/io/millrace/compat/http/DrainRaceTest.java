package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static java.util.concurrent.CompletableFuture.supplyAsync;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import java.time.Duration;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("Kafka has no HTTP API")
class DrainRaceTest {
    private static final Executor NEW_THREAD = task -> new Thread(task).start();

    @Test
    void twoDrainsAtOnceCannotEachCountOnTheOthersBroker() {
        // No lease may run out while etcd stands still.
        try (var cluster =
                Cluster.ofSize(2).set("broker.session.timeout.ms", 120_000).start()) {
            var one = new Http(cluster.broker(1));
            var two = new Http(cluster.broker(2));
            eventually().until(() -> one.get("/balance").ok().get("brokers").size() == 2);
            eventually().until(() -> two.get("/balance").ok().get("brokers").size() == 2);

            // While etcd stands still, both brokers decide on the same image.
            cluster.etcd().member(0).freeze();
            var first = supplyAsync(() -> one.post("/brokers/1/drain", "").status(), NEW_THREAD);
            var second = supplyAsync(() -> two.post("/brokers/2/drain", "").status(), NEW_THREAD);
            eventually().during(Duration.ofSeconds(1)).until(() -> !first.isDone() && !second.isDone());
            cluster.etcd().member(0).thaw();

            assertThat(new int[] {Patience.get(first), Patience.get(second)}).containsExactlyInAnyOrder(200, 409);
        }
    }
}
