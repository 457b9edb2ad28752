package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Topic;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Changing topics and settings over HTTP, and the history. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class AdminRoutesTest {
    private final Clients clients;
    private final Http http;
    private final Topic topic;
    private final String path;

    AdminRoutesTest(Broker broker, Clients clients) {
        this.clients = clients;
        http = new Http(broker);
        topic = clients.createTopic(2, Map.of());
        path = "/topics/" + topic.name();
    }

    @Test
    void aChangeOfSettingsSaysWhatItDeletesAndADryRunMakesNone() {
        produce(0, System.currentTimeMillis() - 7_200_000);
        produce(0, System.currentTimeMillis());
        assertThat(losses(path, "'retention.ms':3600000"))
                .containsExactly(
                        "Records older than 1 hour will be deleted.",
                        "1 of the topic's 2 offsets are that old now.",
                        "Whole segments go at each retention check, so some of these may stay longer.");
        assertThat(losses(path, "'retention.bytes':' 10'")).first().asString().contains("beyond 10 bytes");
        assertThat(losses(path, "'cleanup.policy':'compact'"))
                .containsExactly("All but the last record of each key will be deleted.");
        assertThat(losses(path, "'retention.ms':-1,'max.message.bytes':5000")).isEmpty();
        assertThat(setting(path, "retention.ms")).isEqualTo("604800000 default");

        http.post(path + "/config", "{'config':{'retention.ms':-1}}").ok();
        assertThat(setting(path, "retention.ms")).isEqualTo("-1 topic");
        assertThat(losses(path, "'retention.ms':null")).first().isEqualTo("Records older than 7 days will be deleted.");
        assertThat(http.post(path + "/config", "{'config':{'retention.msec':1}}")
                        .refused(400, "invalid_config", null))
                .contains("Did you mean retention.ms?");
    }

    @Test
    void aBrokersSettingsChangeAndShorterRetentionNamesItsTopics() {
        assertThat(losses("/brokers/default", "'log.retention.ms':60000"))
                .singleElement()
                .asString()
                .contains("older than 1 minute", "topic(s)");
        http.post("/brokers/1/config", "{'config':{'balancer.throttled.rate':123456789}}")
                .ok();
        assertThat(setting("/brokers/1", "balancer.throttled.rate")).isEqualTo("123456789 dynamic_broker");
        http.post("/brokers/1/config", "{'config':{'balancer.throttled.rate':null}}")
                .ok();
        assertThat(setting("/brokers/1", "balancer.throttled.rate")).endsWith(" default");
        assertThat(http.post("/brokers/1/config", "{'config':{'node.id':2}}").refused(400, "invalid_request", null))
                .contains("cannot be changed");
        http.get("/brokers/9/config").refused(404, "unknown_broker", "id");
    }

    @Test
    void recordsAreDeletedAsPreviewedAndNoneOnARefusal() {
        clients.fill(topic, 10);
        JsonNode preview = http.post(path + "/delete-records", "{'before':'latest','dry_run':true}")
                .ok();
        assertThat(preview.get("records") + " " + preview.get("exact")).isEqualTo("10 true");
        http.post(path + "/delete-records", "{'offsets':{'%s-0':5,'%1$s-1':6}}", topic.name())
                .refused(400, "invalid_field", "offsets." + topic.name() + "-1");
        http.post(path + "/delete-records", "{'offsets':{'other-0':0}}")
                .refused(400, "invalid_field", "offsets.other-0");
        http.post(path + "/delete-records", "{}").refused(400, "missing_field", "before");
        assertThat(clients.readValues(topic)).hasSize(10);

        clients.fill(topic, 1);
        http.post(path + "/delete-records", "{'offsets':%s}", preview.get("offsets"))
                .ok();
        assertThat(clients.readValues(topic)).containsExactly("0");

        String compacted =
                clients.createTopic(1, Map.of("cleanup.policy", "compact")).name();
        http.post("/topics/" + compacted + "/delete-records", "{'before':'latest'}")
                .refused(409, "not_deletable", null);
    }

    @Test
    void aTopicsIdKeepsARequestFromCreatingItOrTouchingItsSuccessor() {
        String record = "{'topic':'%s','topic_id':'%s','value':1}";
        http.post("/produce", record, topic.name(), topic.id()).ok();
        http.delete(path + "?topic_id=" + topic.id()).ok();
        assertThat(http.post("/produce", record, topic.name(), topic.id()).refused(404, "unknown_topic", "topic"))
                .startsWith("No such topic");
        http.get(path).refused(404, "unknown_topic", "topic");

        http.post("/topics", "{'name':'%s'}", topic.name()).ok();
        http.post("/produce", record, topic.name(), topic.id()).refused(404, "unknown_topic", "topic");
        http.delete(path + "?topic_id=" + topic.id()).refused(404, "unknown_topic", "topic");
        assertThat(http.get(path).ok().at("/partitions/0/end_offset").asInt()).isZero();
    }

    @Test
    void listsAreSortedOnTheBroker() {
        String stem = uniqueName("sorted") + "-";
        for (int size : List.of(1, 3, 2)) {
            http.post(
                            "/produce",
                            "{'topic':'%s','records':[%s]}",
                            stem + size,
                            String.join(",", Collections.nCopies(size, "{'value':1,'partition':0}")))
                    .ok();
            http.post("/rewind", "{'group_id':'%s','topic':'%1$s','to':'earliest'}", stem + size)
                    .ok();
        }
        assertThat(Http.each(http.get("/topics?sort=size&search=" + stem).ok().get("topics"), "name"))
                .containsExactly(stem + 3, stem + 2, stem + 1);
        JsonNode groups =
                http.get("/groups?sort=lag&skip=1&limit=1&search=" + stem).ok();
        assertThat(Http.each(groups.get("groups"), "group_id")).containsExactly(stem + 2);
        assertThat(groups.get("total").asInt()).isEqualTo(3);
        http.get("/topics?sort=size&after=a").refused(400, "invalid_field", "sort");
    }

    private void produce(int partition, long timeMs) {
        http.post("/produce", "{'topic':'%s','partition':%d,'timestamp':%d,'value':1}", topic.name(), partition, timeMs)
                .ok();
    }

    private List<String> losses(String subject, String settings) {
        return http.post(subject + "/config", "{'config':{%s},'dry_run':true}", settings)
                .ok()
                .get("losses")
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }

    private String setting(String subject, String name) {
        return http.get(subject + "/config")
                .ok()
                .get("settings")
                .valueStream()
                .filter(setting -> setting.get("name").asText().equals(name))
                .map(setting -> setting.get("value").asText() + " "
                        + setting.get("source").asText())
                .findFirst()
                .orElseThrow();
    }
}
