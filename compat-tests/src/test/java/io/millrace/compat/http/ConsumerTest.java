package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.http.Http.each;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** HTTP consumers, alone and in a group with Kafka's. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class ConsumerTest {
    private final Broker broker;
    private final Http http;
    private final Clients clients;
    private final Topic topic;
    private final String group = uniqueName("http-group");

    ConsumerTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.http = new Http(broker);
        this.clients = clients;
        this.topic = clients.createTopic(4, Map.of());
    }

    @Test
    void whatWasNotCommittedComesAgain() {
        List<String> values = clients.fill(topic, 8);
        subscribe("");
        assertThat(poll("&max_bytes=1")).containsExactly("0");
        assertThat(poll("&max_records=1")).as("the next partition has its turn").containsExactly("1");
        assertThat(poll("")).hasSize(6);
        assertThat(poll("")).isEmpty();
        commit("'%s-0':2,'%1$s-1':1").ok();
        http.post("/leave", "{'group_id':'%s'}", group).ok();
        subscribe("");
        assertThat(poll("")).hasSize(5).isSubsetOf(values).doesNotContain("0", "4", "1");
    }

    @Test
    void aGroupThatStartsAtTheEndKeepsThatPlace() {
        clients.fill(topic, 8);
        subscribe(",'auto_offset_reset':'latest'");
        clients.fill(topic, 1);
        assertThat(poll("")).containsExactly("0");
        http.post("/leave", "{'group_id':'%s'}", group).ok();
        subscribe(",'auto_offset_reset':'latest'");
        assertThat(poll("")).containsExactly("0");
    }

    @Test
    void subscribingAgainReplacesTheDefaultMember() {
        String first = subscribe("");
        subscribe("");
        eventually().until(() -> poll("").isEmpty() && shares().equals(List.of(4)));
        http.get("/poll?group_id=" + group + "&consumer_id=" + first).refused(404, "unknown_consumer", "consumer_id");
    }

    @Test
    void aMemberMayCommitOnlyWhatItHolds() {
        subscribe("");
        String second = subscribe("");
        assertThat(http.post(
                                "/commit",
                                "{'group_id':'%s','consumer_id':'%s','offsets':{'%s-0':0,'%3$s-3':0}}",
                                group,
                                second,
                                topic.name())
                        .status())
                .as("it holds one of the two")
                .isEqualTo(409);
    }

    @Test
    void aMemberThatStopsPollingLosesItsPartitions() {
        clients.fill(topic, 4);
        String steady = "&consumer_id=" + subscribe("");
        assertThat(poll(steady)).hasSize(4);
        String silent = subscribe(",'idle_timeout_ms':1000");
        eventually().until(() -> shares().equals(List.of(4)));
        eventually().until(() -> poll(steady).size() == 4);
        http.get("/poll?group_id=" + group + "&consumer_id=" + silent).refused(404, "unknown_consumer", "consumer_id");
    }

    @Test
    void aPollThatItsClientGaveUpTakesNothing() throws IOException {
        subscribe("");
        try (Socket socket = http.connect()) {
            socket.getOutputStream()
                    .write(("GET /poll?wait_ms=30000&group_id=" + group + " HTTP/1.1\r\n\r\n").getBytes(UTF_8));
            http.get("/poll?wait_ms=100&group_id=" + group).ok();
        }
        clients.fill(topic, 1);
        assertThat(poll("")).containsExactly("0");
    }

    @Test
    void newPartitionsAreRead() {
        subscribe("");
        Patience.get(clients.admin()
                .createPartitions(Map.of(topic.name(), NewPartitions.increaseTo(5)))
                .all());
        http.post("/produce", "{'topic':'%s','partition':4,'value':'new'}", topic.name())
                .ok();
        assertThat(each(http.get("/poll?wait_ms=30000&group_id=" + group).ok().get("records"), "value"))
                .containsExactly("new");
    }

    @Test
    void lagIsShownAndARewindTakesEffectAtOnce() {
        long anHourAgoMs = System.currentTimeMillis() - 3_600_000;
        http.post(
                        "/produce",
                        "{'topic':'%s','records':[{'partition':0,'value':'a','timestamp':1000},{'partition':0,'value':'b','timestamp':%d},{'partition':0,'value':'c'}]}",
                        topic.name(),
                        anHourAgoMs)
                .ok();
        subscribe("");
        assertThat(poll("")).hasSize(3);
        commit("'%s-0':1").ok();
        JsonNode listed = http.get("/groups?search=" + group + "&limit=1").ok().at("/groups/0");
        assertThat(listed.get("lag").asInt()).isEqualTo(2);
        assertThat(listed.get("lag_seconds").asDouble()).isBetween(3600.0, 3900.0);

        assertThat(rewind("'to':'earliest','dry_run':true").ok().get("offsets")).hasSize(4);
        assertThat(poll("")).isEmpty();
        rewind("'timestamp':2000").ok();
        assertThat(poll("")).containsExactly("b", "c");
        rewind("'offsets':{'" + topic.name() + "-0':4}")
                .refused(400, "invalid_field", "offsets." + topic.name() + "-0");
        http.delete("/groups/" + group).refused(409, "non_empty_group", null);

        http.post("/leave", "{'group_id':'%s'}", group).ok();
        rewind("'offsets':{'" + topic.name() + "-0':2}").ok();
        assertThat(http.get("/groups/" + group).ok().get("lag").asInt()).isEqualTo(1);
        commit("'%s-0':99").ok();
        subscribe("");
        assertThat(poll("")).as("an offset outside the log starts over").hasSize(3);
        http.post("/leave", "{'group_id':'%s'}", group).ok();
        http.delete("/groups/" + group).ok();
        http.delete("/groups/" + group).refused(404, "unknown_group", "group_id");
    }

    /** The first to join leads the group. */
    @ParameterizedTest
    @CsvSource({
        "RangeAssignor,false",
        "RoundRobinAssignor,true",
        "CooperativeStickyAssignor,true",
        "CooperativeStickyAssignor,false"
    })
    void aJavaConsumerSharesTheGroup(String assignor, boolean httpLeads) {
        if (httpLeads) subscribe("");
        try (var consumer = clients.consumer(Map.of(
                "group.id",
                group,
                "heartbeat.interval.ms",
                100,
                "partition.assignment.strategy",
                "org.apache.kafka.clients.consumer." + assignor))) {
            share(consumer, httpLeads);
            rewind("'to':'earliest'").refused(409, "group_active", "group_id");
        }
    }

    @Test
    void aConsumerOfTheNewProtocolSharesTheGroup() {
        subscribe("");
        try (var consumer = clients.consumer(Map.of("group.id", group, "group.protocol", "consumer"))) {
            share(consumer, true);
        }
    }

    @Test
    @Slow
    void kcatSharesTheGroupAndKafkasToolShowsIt() {
        subscribe("");
        try (var kcat = Tool.KCAT.start(
                "-b", broker.address(), "-G", group, "-u", "-X", "auto.offset.reset=earliest", topic.name())) {
            eventually().until(() -> shares().equals(List.of(2, 2)));
            clients.fill(topic, 4);
            eventually().until(() -> kcat.stdout().lines().count() == 2);
            assertThat(poll(""))
                    .hasSize(2)
                    .doesNotContainAnyElementsOf(kcat.stdout().lines().toList());
            assertThat(Tool.CONSUMER_GROUPS.run("--bootstrap-server", broker.address(), "--describe", "--group", group))
                    .contains("millrace-http", "rdkafka");
        }
    }

    private void share(KafkaConsumer<String, String> consumer, boolean httpHasJoined) {
        consumer.subscribe(List.of(topic.name()));
        Callable<Integer> held = () -> consumer.poll(Duration.ofMillis(20)).count()
                + consumer.assignment().size();
        if (!httpHasJoined) eventually().until(held, count -> count == 4);
        var joined = CompletableFuture.supplyAsync(() -> httpHasJoined ? "" : subscribe(""));
        eventually()
                .until(() ->
                        held.call() == 2 && joined.isDone() && poll("").isEmpty() && shares().equals(List.of(2, 2)));
        List<String> values = clients.fill(topic, 4);
        List<String> seen = new ArrayList<>();
        eventually().until(() -> seen.addAll(poll("")));
        Clients.poll(consumer, 2).forEach(record -> seen.add(record.value()));
        assertThat(seen).containsExactlyInAnyOrderElementsOf(values);
    }

    private String subscribe(String more) {
        return http.post("/subscribe", "{'group_id':'%s','topics':['%s']%s}", group, topic.name(), more)
                .ok()
                .get("consumer_id")
                .asText();
    }

    private List<String> poll(String more) {
        return each(http.get("/poll?wait_ms=0&group_id=" + group + more).ok().get("records"), "value");
    }

    private Http.Reply commit(String offsets) {
        return http.post("/commit", "{'group_id':'%s','offsets':{%s}}", group, offsets.formatted(topic.name()));
    }

    private Http.Reply rewind(String where) {
        return http.post("/rewind", "{'group_id':'%s',%s}", group, where);
    }

    /** How many partitions each member has. */
    private List<Integer> shares() {
        return http.get("/groups/" + group)
                .ok()
                .get("members")
                .valueStream()
                .map(member -> member.get("partitions").size())
                .toList();
    }
}
