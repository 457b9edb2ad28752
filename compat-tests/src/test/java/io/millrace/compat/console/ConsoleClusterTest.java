package io.millrace.compat.console;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Nginx;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Three brokers behind a real nginx that takes them in turn, set up as the guide says. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no console")
@TestMethodOrder(OrderAnnotation.class)
class ConsoleClusterTest {
    private static Cluster cluster;
    private static Nginx nginx;
    private static Browser browser;
    private static Http balanced;

    @BeforeAll
    static void start() throws IOException {
        cluster = Cluster.ofSize(3)
                .set("http.allowed.hosts", Nginx.NAME)
                .set("offsets.topic.num.partitions", 1)
                .set("balancer.enable", false)
                .start();
        nginx = Nginx.asDocumented(cluster);
        balanced = new Http(nginx.url(Broker.HOST) + "/millrace");
        browser = new Browser();
    }

    @AfterAll
    static void stop() {
        if (browser != null) browser.close();
        if (nginx != null) nginx.close();
        if (cluster != null) cluster.close();
    }

    @Test
    void theConsoleWorksUnderAPath() {
        browser.open(nginx.url(Nginx.NAME) + "/millrace#/topics");
        createTopic("proxied");
        browser.awaitTexts("h1", "proxied");
        balanced.post("/rewind", "{'group_id':'a/b','topic':'proxied','to':'earliest'}")
                .ok();
        browser.press("Groups");
        browser.press("a/b");
        browser.awaitPart(".stats div", "StateEmpty");
    }

    @Test
    void aPlainProxyPassWorksForAnAllowedNameAndARefusalNamesTheFix() throws IOException {
        try (var plain = new Nginx("server { listen 80; location / { proxy_pass "
                + cluster.broker(1).httpUrl() + "; } }")) {
            browser.open(plain.url("other.test") + "/#/topics");
            createTopic("refused");
            browser.awaitPart("dialog .error", "add 'other.test' to http.allowed.hosts");
            for (String host : List.of(Nginx.NAME, "localhost")) {
                browser.open(plain.url(host) + "/#/topics");
                createTopic("by-" + host);
                browser.awaitTexts("h1", "by-" + host);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aConsumerReadsEachRecordOnceWhicheverBrokerItsCallsReach(boolean passesItsId) {
        Topic topic = cluster.clients().createTopic(3, Map.of());
        List<String> written = cluster.clients().fill(topic, 12);
        String subscription = "{'group_id':'%s','topics':['%1$s']}";
        // Left behind on another broker, as by a client that restarts.
        if (!passesItsId)
            balanced.post("/subscribe", subscription, topic.name()).ok();
        String id = balanced.post("/subscribe", subscription, topic.name())
                .ok()
                .get("consumer_id")
                .asText();
        String member = "'group_id':'" + topic.name() + (passesItsId ? "','consumer_id':'" + id + "'" : "'");
        String poll = "/poll?max_records=1&group_id=" + topic.name() + (passesItsId ? "&consumer_id=" + id : "");

        List<String> read = new ArrayList<>();
        eventually().until(() -> {
            for (JsonNode record : balanced.get(poll).ok().get("records")) {
                read.add(record.get("value").asText());
                balanced.post(
                                "/commit",
                                "{%s,'offsets':{'%s-%s':%d}}",
                                member,
                                topic.name(),
                                record.get("partition"),
                                record.get("offset").asLong() + 1)
                        .ok();
            }
            return read.size() >= written.size();
        });
        assertThat(read).containsExactlyInAnyOrderElementsOf(written);

        for (Broker broker : cluster.brokers())
            new Http(broker)
                    .post("/rewind", "{'group_id':'%s','to':'earliest'}", topic.name())
                    .ok();
        assertThat(balanced.get(poll).ok().at("/records/0/offset")).hasToString("0");
        balanced.post("/leave", "{%s}", member).ok();
        for (Broker broker : cluster.brokers())
            assertThat(new Http(broker).get(poll).status()).isEqualTo(404);
    }

    @Test
    void theRatesAreThoseOfTheWholeClusterAndAPageThatIsJustOpenedHasTheirTrend() {
        Topic topic = cluster.clients().createTopic(3, Map.of());
        // A broker that stalls reports for a period of another length, so a busy machine may need another try.
        eventually().untilAsserted(() -> {
            JsonNode before = samplesAfter(topic, System.currentTimeMillis());
            long sinceMs = before.get(before.size() - 1).get("time").asLong() - 1;
            cluster.clients().fill(topic, 3000);
            samplesAfter(topic, System.currentTimeMillis());
            assertThat(recordsIn(samplesAfter(topic, sinceMs))).isBetween(2940.0, 3060.0);
        });

        browser.open(cluster.broker(2).httpUrl() + "/#/topic?name=" + topic.name());
        browser.awaitPart(".card:has(.line) h2", "Records in");
        assertThat(browser.texts(".card:has(.line) .y span")).first().asString().matches("[1-8]00|1,000");
    }

    private static JsonNode samplesAfter(Topic topic, long timeMs) {
        var http = new Http(cluster.broker(2));
        return eventually()
                .pollInterval(Duration.ofMillis(250))
                .until(
                        () -> http.get("/history?topic=" + topic.name() + "&after=" + timeMs)
                                .ok()
                                .get("samples"),
                        samples -> !samples.isEmpty());
    }

    private static double recordsIn(JsonNode samples) {
        double records = 0;

        for (int i = 1; i < samples.size(); i++) {
            long periodMs = samples.get(i).get("time").asLong()
                    - samples.get(i - 1).get("time").asLong();
            records += samples.get(i).get("records_in_per_second").asDouble() * periodMs / 1000;
        }
        return records;
    }

    @Test
    @LongRun
    void aMoveSaysWhatHoldsItBackAndGoesOnOnceThatIsChanged() {
        Topic topic = cluster.clients()
                .createTopic(new NewTopic("moving", Map.of(0, List.of(1)))
                        .configs(Map.of("follower.replication.throttled.replicas", "*")));
        cluster.clients().alterBroker("2", "follower.replication.throttled.rate=1000");
        for (int i = 0; i < 4; i++)
            balanced.post("/produce", "{'topic':'moving','value':'%s'}", "x".repeat(900_000))
                    .ok();
        Patience.get(cluster.clients()
                .admin()
                .alterPartitionReassignments(
                        Map.of(topic.partition(0), Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all());

        browser.open(cluster.broker(1).httpUrl() + "/#/balance");
        browser.awaitPart("td", "Copying, held to 1,000 bytes a second by follower.replication.throttled.rate.");
        browser.awaitPart("td .meter", "of 3.6 MB");
        assertThat(balanced.get("/balance").ok().at("/moves/0/stuck")).hasToString("false");
        browser.click("tbody tr:nth-child(2) a.button");
        browser.type("[type=search]", "follower.replication.throttled.rate");
        browser.press("Reset");
        browser.press("Reset");
        browser.awaitPart("td", "default");
        browser.press("Events");
        browser.awaitPart("td", "Began to move from [1] to [2]An operator reassigned it");
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void aKilledBrokerIsShownWithWhatFollowedAndGetsTheHistoryBack() {
        Topic lone = cluster.clients().createTopic(new NewTopic("lone", Map.of(0, List.of(3), 1, List.of(1))));
        cluster.clients().createTopic(new NewTopic("shared", Map.of(0, List.of(3, 1))));
        cluster.clients().fill(lone, 2);
        String id = new Http(cluster.broker(3))
                .post("/subscribe", "{'group_id':'lost','topics':['shared']}")
                .ok()
                .get("consumer_id")
                .asText();
        browser.open(nginx.url(Nginx.NAME) + "/millrace/#/");
        browser.awaitTexts("#health", "Healthy");
        long killedMs = System.currentTimeMillis();
        cluster.broker(3).kill();

        browser.awaitPart("#notices li", "Broker 3 is down.");
        browser.awaitPart(".stats div", "Brokers live2 of 3");
        browser.press("Events");
        browser.awaitPart("td", "Broker 3 went downIts lease ended");
        browser.type("[type=search]", "shared");
        browser.awaitPart("td", "Broker 1 became the leaderBroker 3 is down");
        browser.awaitPart("td", "Broker 3 left the ISR");
        browser.open(nginx.url(Nginx.NAME) + "/millrace/#/records?topic=lone");
        browser.awaitTexts(".records td:first-child", "1:0");
        browser.awaitPart("main .notices li", "lone-0 has no leader");
        eventually()
                .untilAsserted(() -> assertThat(balanced.get("/poll?group_id=lost&consumer_id=" + id)
                                .json()
                                .path("error")
                                .asText())
                        .isEqualTo("unknown_consumer"));

        Patience.get(cluster.clients()
                .admin()
                .alterPartitionReassignments(
                        Map.of(lone.partition(0), Optional.of(new NewPartitionReassignment(List.of(2)))))
                .all());
        browser.press("Brokers");
        browser.awaitPart("td", "stuck The partition has no leader to be copied from. Start one of the brokers [3].");

        cluster.start();
        var returned = new Http(cluster.broker(3));
        eventually().untilAsserted(() -> {
            assertThat(returned.get("/history").ok().at("/samples/0/time").asLong())
                    .isBetween(1L, killedMs);
            assertThat(returned.get("/events").ok().toString()).contains("Broker 3 went down");
        });
    }

    @Test
    @Order(Order.DEFAULT + 2)
    void aFrozenBrokerOrEtcdIsShownAsStaleOrUnhealthyWithTheAge() {
        browser.open(cluster.broker(1).httpUrl() + "/#/");
        browser.awaitPart(".stats div", "Brokers live3 of 3");
        cluster.etcd().member(0).freeze();
        eventually()
                .untilAsserted(() -> assertThat(browser.texts("#health"))
                        .singleElement()
                        .asString()
                        .matches("Unhealthy for [1-9]\\d* s"));
        browser.awaitPart("#notices li", "Nothing can fail over");
        cluster.broker(1).freeze();
        eventually()
                .untilAsserted(() -> assertThat(browser.texts("#health"))
                        .singleElement()
                        .asString()
                        .matches("Stale for [1-9]\\d* s"));
        browser.awaitPart("#notices li", "The broker last answered");
        cluster.etcd().member(0).thaw();
        cluster.broker(1).thaw();
        browser.awaitTexts("#health", "Healthy");
    }

    @Test
    @Order(Order.DEFAULT + 3)
    @LongRun
    void aBrokerIsDrainedOnlyOnceConfirmedAndARefusalSaysWhy() {
        browser.open(cluster.broker(1).httpUrl() + "/#/balance");
        browser.click("tbody tr:nth-child(3) button");
        browser.awaitTexts("dialog h2", "Drain broker 3?");
        browser.press("Drain");
        browser.awaitPart("dialog .error", "has 3 replicas");
        for (JsonNode topic : balanced.get("/topics").ok().get("topics")) {
            if (!topic.get("internal").asBoolean()
                    && topic.get("replication_factor").asInt() == 3)
                balanced.delete("/topics/" + topic.get("name").asText()).ok();
        }
        eventually()
                .until(() -> !new Http(cluster.broker(1))
                        .get("/topics")
                        .ok()
                        .toString()
                        .contains("\"internal\":false,\"link\":null,\"replication_factor\":3"));
        browser.press("Drain");
        browser.awaitPart("td .badge", "drain");
        browser.press("Undrain");
        browser.press("Undrain");
        browser.awaitTexts(".card:first-of-type td.actions button", "Drain", "Drain", "Drain");
    }

    private static void createTopic(String name) {
        browser.press("Create topic");
        browser.type("[name=name]", name);
        browser.press("Create");
    }
}
