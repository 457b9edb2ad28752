package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static io.millrace.compat.http.Http.each;
import static java.util.concurrent.CompletableFuture.runAsync;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

/** A consumer that starts at the end commits that end. A frozen leader holds it back until a rewind has come. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no HTTP API")
class RewindRaceTest {
    private static final Executor OWN_THREAD = task -> new Thread(task).start();

    /** Only brings about the harmful order. The test holds in any other. */
    private static final long HEAD_START_MS = 500;

    @Test
    void aRewindOutlastsTheSearchForTheEnd() throws InterruptedException {
        try (Cluster cluster = Cluster.ofSize(2)
                .set("default.replication.factor", 1)
                .set("offsets.topic.num.partitions", 1)
                .set("offsets.topic.replication.factor", 1)
                .start()) {
            int near = coordinatorOf(cluster);
            Broker far = cluster.broker(3 - near);
            cluster.clients().createTopic(new NewTopic("race", Map.of(0, List.of(near), 1, List.of(3 - near))));
            var http = new Http(cluster.broker(near));
            http.post("/produce", "{'topic':'race','partition':0,'value':'early'}")
                    .ok();

            far.freeze();
            var subscribed = runAsync(() -> subscribe(http), OWN_THREAD);
            eventually().until(() -> cluster.broker(near).process().output().contains("Group g is stable"));
            Thread.sleep(HEAD_START_MS);
            var rewound = runAsync(() -> rewind(http), OWN_THREAD);
            Thread.sleep(HEAD_START_MS);
            far.thaw();
            get(subscribed);
            get(rewound);

            http.post("/produce", "{'topic':'race','partition':0,'value':'late'}")
                    .ok();
            var records = eventually()
                    .until(() -> http.get("/poll?group_id=g").ok().get("records"), found -> !found.isEmpty());
            assertThat(each(records, "value")).startsWith("early");
        }
    }

    private static int coordinatorOf(Cluster cluster) {
        var http = new Http(cluster.broker(1));
        http.post("/produce", "{'topic':'other','value':1}").ok();
        http.post("/rewind", "{'group_id':'other','topic':'other','to':'earliest'}")
                .ok();
        return http.get("/groups/other").ok().get("coordinator").asInt();
    }

    private static void subscribe(Http http) {
        String body = "{'group_id':'g','topics':['race'],'auto_offset_reset':'latest','idle_timeout_ms':3600000}";
        http.post("/subscribe", body).ok();
    }

    /** It is refused until the consumer has heard of its partitions. */
    private static void rewind(Http http) {
        String body = "{'group_id':'g','offsets':{'race-0':0}}";
        eventually().until(() -> http.post("/rewind", body).status() == 200);
    }
}
