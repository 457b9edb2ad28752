package io.millrace.compat.formats;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.ShareRequests;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;

/**
 * A queue with a member, and with jobs that are accepted, locked, released, dead and waiting for their letter. It has
 * enough ranges for its last changes to be stored apart from its snapshot.
 */
record StoredQueue(Cluster cluster) {
    private static final String GROUP = "senders";
    private static final String TOPIC = "mail";
    private static final int JOBS = 200;

    void write() {
        Clients clients = cluster.clients();
        Topic topic = clients.createTopic(new NewTopic(TOPIC, 1, (short) 1).configs(Map.of("retention.ms", "-1")));
        clients.fill(topic, JOBS);
        JsonNode jobs = receive();
        answer(
                "accept",
                IntStream.range(0, JOBS)
                        .filter(offset -> offset % 2 == 0)
                        .mapToObj(jobs::get)
                        .toList());
        answer("reject", List.of(jobs.get(1)));
        clients.alterGroup(GROUP, Map.of("errors.deadletterqueue.topic.name", "dlq.missing"));
        answer("reject", List.of(jobs.get(3)));
        answer("release", List.of(jobs.get(5)));
        try (var client = cluster.broker(1).connect()) {
            client.call(new ShareRequests(GROUP, topic).heartbeat("a", 0), 1, ShareGroupHeartbeatResponseData.class);
        }
    }

    void check() {
        JsonNode queue = http().get("/queues/" + GROUP).ok();
        assertThat(queue.get("members").asInt()).isEqualTo(1);
        assertThat(queue.get("archiving").asInt()).isEqualTo(1);
        assertThat(queue.at("/partitions/0/recent_dead").toString())
                .isEqualTo("[{\"first_offset\":1,\"last_offset\":1,\"delivery_count\":1}]");

        JsonNode jobs = receive();
        assertThat(jobs.findValuesAsText("value"))
                .isEqualTo(IntStream.iterate(5, offset -> offset < JOBS, offset -> offset + 2)
                        .mapToObj(Integer::toString)
                        .toList());
        assertThat(jobs.findValuesAsText("delivery_count")).startsWith("2", "1");
    }

    private JsonNode receive() {
        return http().post("/receive", "{'group_id':'%s','topic':'%s','max_records':%d}", GROUP, TOPIC, JOBS)
                .ok()
                .get("records");
    }

    private void answer(String action, List<JsonNode> jobs) {
        http().post(
                        "/ack",
                        "{'action':'%s','receipts':%s}",
                        action,
                        jobs.stream().map(job -> job.get("receipt")).toList())
                .ok();
    }

    private Http http() {
        return new Http(cluster.broker(1));
    }
}
