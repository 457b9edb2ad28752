package io.millrace.compat.http;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class QueueTest {
    private final Clients clients;
    private final Broker broker;
    private final Http http;
    private final Topic topic;
    private final String group = Clients.uniqueName("queue");

    QueueTest(Broker broker, Clients clients) {
        this.clients = clients;
        this.broker = broker;
        http = new Http(broker);
        topic = clients.createTopic(1, Map.of());
    }

    @Test
    void aJobIsLockedUntilItIsAnsweredAndAStaleReceiptSettlesNothing() {
        clients.fill(topic, 3);

        JsonNode first = receive(1).get(0);
        answer(first, "renew").ok();
        answer(first, "release").ok();
        assertThat(figures()).isEqualTo("2 waiting, 0 in flight, 1 retrying, 0 archiving, 0 dead");
        JsonNode again = receive(2);

        assertThat(Http.each(again, "value")).containsExactly("0", "1");
        assertThat(Http.each(again, "delivery_count")).containsExactly("2", "1");
        answer(first, "accept").refused(409, "lock_lost", null);
        Http.Reply mixed = http.post(
                "/ack",
                "{'receipts':[%s,%s]}",
                first.get("receipt"),
                again.get(1).get("receipt"));
        assertThat(Http.each(mixed.json().get("results"), "error")).containsExactly("lock_lost", null);
        assertThat(figures()).isEqualTo("1 waiting, 1 in flight, 0 retrying, 0 archiving, 0 dead");
        answer(again.get(0), "accept").ok();
        answer(again.get(0), "accept").ok();
    }

    @Test
    void aWaitingWorkerGetsAJobAsItArrivesAndAResetIsNoticed() {
        var waiting = CompletableFuture.supplyAsync(
                () -> http.post("/receive", "{'group_id':'%s','topic':'%s','wait_ms':30000}", group, topic.name()));
        eventually().until(() -> http.get("/queues/" + group).status() == 200);
        clients.fill(topic, 1);
        answer(get(waiting).ok().get("records").get(0), "accept").ok();
        assertThat(receive(1)).isEmpty();

        get(clients.admin()
                .alterShareGroupOffsets(group, Map.of(topic.partition(0), 0L))
                .all());

        assertThat(Http.each(receive(1), "value")).containsExactly("0");
    }

    @Test
    void jobsThatDoNotFitTheReplyUseUpNoDelivery() {
        http.post("/produce", "{'topic':'%s','records':[{'value':'a'},{'value':'b'}]}", topic.name())
                .ok();

        assertThat(http.post(
                                "/receive",
                                "{'group_id':'%s','topic':'%s','max_records':2,'max_bytes':1}",
                                group,
                                topic.name())
                        .ok()
                        .get("records"))
                .hasSize(1);
        assertThat(Http.each(receive(2), "delivery_count")).containsExactly("1");
    }

    @Test
    void aJobThatIsGivenUpIsCountedLoggedAndFoundAndSoIsOneThatRetentionTakes() {
        clients.fill(topic, 4);
        answer(receive(1).get(0), "reject").ok();
        try (var partition = new RawPartition(broker, topic)) {
            partition.deleteBefore(3);
        }

        JsonNode queue = http.get("/queues/" + group).ok();

        assertThat(queue.at("/partitions/0/recent_dead").toString())
                .isEqualTo("[{\"first_offset\":0,\"last_offset\":0,\"delivery_count\":1}]");
        assertThat(queue.get("expired").asInt()).isEqualTo(2);
        assertThat(queue.get("oldest_seconds").asDouble()).isPositive();
        assertThat(Http.each(receive(5), "value")).containsExactly("3");
        assertThat(broker.process().output()).contains(group + " in " + topic.name() + "-0 gives up offsets 0 to 0");
        assertThat(Http.each(http.get("/queues?search=" + group).ok().get("queues"), "group_id"))
                .contains(group);
        assertThat(Http.each(http.get("/groups?search=" + group).ok().get("groups"), "group_id"))
                .doesNotContain(group);
        eventually()
                .untilAsserted(() -> assertThat(
                                http.unchecked("GET", "/metrics", new byte[0]).body())
                        .contains(
                                "millrace_queue_dead_jobs{group=\"" + group + "\"} 1",
                                "millrace_queue_in_flight_jobs{group=\"" + group + "\"} 1"));
    }

    @Test
    void aDeadLetterWaitsForItsTopicAndRoomThereAndIsRedrivenOnce() {
        String letters = "dlq." + topic.name();
        assertThat(millrace("queue", "configure", group, "errors.deadletterqueue.topic.name=" + letters))
                .contains("does not exist");
        http.post(
                        "/produce",
                        "{'topic':'%s','records':[{'value':'%s'},{'key':'k','value':'v','headers':{'h':'1'}}]}",
                        topic.name(),
                        "x".repeat(2000))
                .ok();
        receive(2).forEach(job -> answer(job, "reject").ok());
        assertThat(figures()).contains("2 archiving, 0 dead");

        http.post(
                        "/topics",
                        "{'name':'%s','config':{'errors.deadletterqueue.group.enable':true,'max.message.bytes':1000}}",
                        letters)
                .ok();
        eventually().until(() -> figures().contains("1 archiving, 1 dead"));

        assertThat(millrace("queue", "redrive", group)).contains("Sent back 1 job");
        assertThat(http.post("/queues/" + group + "/redrive", "{}")
                        .ok()
                        .get("redriven")
                        .asInt())
                .isZero();
        assertThat(receive(5))
                .singleElement()
                .satisfies(job -> assertThat(job.toString())
                        .contains(
                                "\"key\":\"k\",\"value\":\"v\"",
                                "\"headers\":[{\"key\":\"h\",\"value\":\"1\"}]",
                                "\"delivery_count\":1"));
        assertThat(millrace("queue", "describe", group)).containsPattern(topic.name() + " +0 +0 +1 +0 +1 +1 +0");
    }

    @Test
    @Slow
    void theLargestJobsLetterIsWrittenAfterARestartThoughNoWorkerIsLeft() {
        try (var cluster = Cluster.ofSize(1).start()) {
            var own = new Http(cluster.broker(1));
            own.post("/queues/q/config", "{'config':{'errors.deadletterqueue.topic.name':'dlq.q'}}")
                    .ok();
            own.post("/produce", "{'topic':'jobs','value':'%s'}", "x".repeat(1_048_500))
                    .ok();
            JsonNode receipt =
                    own.post("/receive", "{'group_id':'q','topic':'jobs'}").ok().at("/records/0/receipt");
            own.post("/ack", "{'receipt':%s,'action':'reject'}", receipt).ok();
            cluster.broker(1).kill();
            cluster.start();

            own.post("/topics", "{'name':'dlq.q','config':{'errors.deadletterqueue.group.enable':true}}")
                    .ok();

            eventually()
                    .ignoreExceptions()
                    .until(() -> own.get("/queues/q").json().path("dead").asInt() == 1);
        }
    }

    @Test
    void aLetterWithoutItsJobNamesTheOffset() {
        Topic letters = clients.createTopic(new NewTopic("dlq." + topic.name(), 1, (short) -1)
                .configs(Map.of("errors.deadletterqueue.group.enable", "true")));
        http.post(
                        "/queues/" + group + "/config",
                        "{'config':{'errors.deadletterqueue.topic.name':'%s','errors.deadletterqueue.copy.record.enable':false}}",
                        letters.name())
                .ok();
        clients.fill(topic, 2);
        answer(receive(2).get(1), "reject").ok();
        eventually().until(() -> figures().contains("0 archiving, 1 dead"));

        assertThat(clients.readAll(letters)).singleElement().satisfies(letter -> {
            assertThat(letter.value()).isNull();
            assertThat(letter.headers().lastHeader("__dlq.errors.offset").value())
                    .asString()
                    .isEqualTo("1");
        });
    }

    @Test
    void aLateAcknowledgementBringsBackNeitherADeletedQueueNorItsDeletedOffsets() {
        clients.fill(topic, 1);
        JsonNode job = receive(1).get(0);

        get(clients.admin().deleteShareGroupOffsets(group, Set.of(topic.name())).all());
        answer(job, "accept").refused(409, "lock_lost", null);
        assertThat(http.get("/queues/" + group).json().path("partitions")).isEmpty();

        job = receive(1).get(0);
        http.delete("/groups/" + group).ok();
        answer(job, "accept").refused(409, "lock_lost", null);
        http.get("/queues/" + group).refused(404, "unknown_group", "group_id");
    }

    @Test
    void describingAQueueAsAGroupNamesTheCommandForQueues() {
        receive(1);

        Http.Reply reply = http.get("/groups/" + group);

        reply.refused(404, "unknown_group", "group_id");
        assertThat(reply.json().get("message").asText()).contains("is a queue", "millrace queue describe");
    }

    @Test
    void mistakesAreNamed() {
        http.post("/receive", "{'group_id':'%s','topic':'no-such-topic'}", group)
                .refused(404, "unknown_topic", "topic");
        http.post("/ack", "{'receipt':'nonsense'}").refused(400, "invalid_field", "receipt");
        http.post("/queues/" + group + "/config", "{'config':{'share.ordering':'fifo'}}")
                .refused(400, "invalid_config", null);
        http.post("/queues/" + group + "/redrive", "{}").refused(409, "no_dead_letter_topic", "group_id");
        http.get("/queues/" + group).refused(404, "unknown_group", "group_id");
        http.post("/rewind", "{'group_id':'%s','topic':'%s','to':'earliest'}", group, topic.name())
                .ok();
        http.post("/receive", "{'group_id':'%s','topic':'%s'}", group, topic.name())
                .refused(409, "inconsistent_group_protocol", "group_id");
    }

    private JsonNode receive(int maxRecords) {
        return http.post(
                        "/receive",
                        "{'group_id':'%s','topic':'%s','max_records':%d,'wait_ms':0}",
                        group,
                        topic.name(),
                        maxRecords)
                .ok()
                .get("records");
    }

    private Http.Reply answer(JsonNode job, String action) {
        return http.post("/ack", "{'receipt':%s,'action':'%s'}", job.get("receipt"), action);
    }

    private String figures() {
        JsonNode queue = http.get("/queues/" + group).ok();
        return Stream.of("waiting", "in_flight", "retrying", "archiving", "dead")
                .map(name -> queue.get(name) + " " + name.replace('_', ' '))
                .collect(Collectors.joining(", "));
    }

    private String millrace(String... words) {
        var command =
                new ProcessBuilder(Stream.concat(Stream.of(Checkout.millrace().toString()), Stream.of(words))
                        .toList());
        command.environment().put("MILLRACE_URL", broker.httpUrl());
        return ChildProcess.start("millrace", command).awaitSuccess();
    }
}
