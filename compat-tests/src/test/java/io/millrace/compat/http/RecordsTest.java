package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.http.Http.each;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Writing records and reading them back, outside any group. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class RecordsTest {
    private final Http http;
    private final Clients clients;

    RecordsTest(Broker broker, Clients clients) {
        this.http = new Http(broker);
        this.clients = clients;
    }

    @Test
    void keysLandWhereTheJavaClientPutsThem() {
        Topic topic = clients.createTopic(23, Map.of());
        List<String> keys = IntStream.range(0, 300)
                .mapToObj(n -> n == 0 ? "" : "kü€😀".substring(0, n % 4).repeat(n % 7) + n)
                .toList();
        String records =
                keys.stream().map(key -> "{'key':'" + key + "','value':1}").collect(joining(","));
        JsonNode results = http.post("/produce", "{'topic':'%s','records':[%s]}", topic.name(), records)
                .ok()
                .get("results");
        try (var producer = clients.producer(Map.of())) {
            var sent = keys.stream()
                    .map(key -> producer.send(new ProducerRecord<>(topic.name(), key, "2")))
                    .toList();
            assertThat(each(results, "partition"))
                    .isEqualTo(sent.stream()
                            .map(each -> "" + Patience.get(each).partition())
                            .toList());
        }
    }

    @Test
    void recordsWithoutAKeyTakeThePartitionsInTurn() {
        Topic topic = clients.createTopic(3, Map.of());
        assertThat(IntStream.range(0, 5)
                        .mapToObj(n -> http.post("/produce", "{'topic':'%s','value':'v','acks':'all'}", topic.name())
                                .ok()))
                .map(stored -> stored.get("partition") + "@" + stored.get("offset"))
                .containsExactly("0@0", "1@0", "2@0", "0@1", "1@1");
    }

    @Test
    void stringsAreStoredAsUtf8AndOtherValuesAsWritten() {
        Topic topic = clients.createTopic(1, Map.of());
        http.post(
                        "/produce",
                        "\uFEFF{'topic':'%s','acks':1,\r\n'records':[{'value':'é\\n\\ud83d\\ude00'},{'value':{'a': [1.10, 'é']}},{'value':123456789012345678901234567890},"
                                + "{'value':true},{'value':null},{'key':7,'value':'','timestamp':'2020-01-01T01:00:00+01:00','headers':{'h':'x'}}]}\r\n",
                        topic.name())
                .ok();
        var records = clients.readAll(topic);
        assertThat(records)
                .map(record -> record.value())
                .containsExactly("é\n😀", "{\"a\": [1.10, \"é\"]}", "123456789012345678901234567890", "true", null, "");
        assertThat(records.get(5).key()).isEqualTo("7");
        assertThat(records.get(5).timestamp()).isEqualTo(1577836800000L);
        assertThat(records.get(5).headers().lastHeader("h").value())
                .asString(UTF_8)
                .isEqualTo("x");
    }

    @Test
    void bytesThatAreNotUtf8ComeBackAsBase64() {
        Topic topic = clients.createTopic(1, Map.of());
        http.post(
                        "/produce",
                        "{'topic':'%s','encoding':'base64','key':'aGk=','value':'/wDA','headers':[{'key':'h','value':'7aCA'},{'key':'h','value':null}]}",
                        topic.name())
                .ok();
        assertThat(read(topic, "offset=0").at("/records/0").toString().replace('"', '\''))
                .contains("'key':'hi','value':'/wDA','value_encoding':'base64'")
                .contains("[{'key':'h','value':'7aCA','value_encoding':'base64'},{'key':'h','value':null}]");
        assertThat(each(read(topic, "encoding=base64").get("records"), "key")).containsExactly("aGk=");
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip", "zstd"})
    void aReadStartsAtAnOffsetOrATimeWithinABatch(String codec) {
        Topic topic = clients.createTopic(1, Map.of("retention.ms", "-1"));
        try (var producer = clients.producer(Map.of("compression.type", codec, "linger.ms", 1000))) {
            IntStream.range(0, 10).forEach(n -> {
                var unused = producer.send(new ProducerRecord<>(topic.name(), 0, 1000L * n, null, "" + n));
            });
        }
        assertThat(values(topic, "offset=3&max_records=2")).containsExactly("3", "4");
        assertThat(values(topic, "offset=-2")).containsExactly("8", "9");
        assertThat(values(topic, "timestamp=8500")).containsExactly("9");
        assertThat(values(topic, "timestamp=1970-01-01T00:00:05Z&max_bytes=1")).containsExactly("5");
        assertThat(read(topic, "timestamp=99999"))
                .isEqualTo(Http.parse("{\"records\":[],\"next_offset\":10,\"start_offset\":0,\"end_offset\":10}"));
        http.get("/topics/" + topic.name() + "/partitions/0/records?offset=11")
                .refused(400, "offset_out_of_range", null);
        http.get("/topics/" + topic.name() + "/partitions/1/records").refused(404, "unknown_partition", "partition");
    }

    @Test
    void aReadWaitsForARecord() {
        Topic topic = clients.createTopic(1, Map.of());
        var waiting = CompletableFuture.supplyAsync(() -> values(topic, "offset=0&wait_ms=30000"));
        assertThat(values(topic, "offset=latest&wait_ms=200")).isEmpty();
        clients.fill(topic, 1);
        assertThat(Patience.get(waiting)).containsExactly("0");
    }

    @Test
    void abortedRecordsAreHiddenUnlessAskedFor() {
        Topic topic = clients.createTopic(1, Map.of());
        try (var producer = clients.producer(Map.of("transactional.id", uniqueName("http")))) {
            producer.initTransactions();
            for (String value : List.of("aborted", "kept", "aborted", "kept too")) {
                producer.beginTransaction();
                Patience.get(producer.send(new ProducerRecord<>(topic.name(), value)));
                if (value.equals("aborted")) producer.abortTransaction();
                else producer.commitTransaction();
            }
        }
        eventually()
                .untilAsserted(
                        () -> assertThat(values(topic, "offset=earliest")).containsExactly("kept", "kept too"));
        assertThat(values(topic, "max_bytes=1")).containsExactly("kept");
        assertThat(values(topic, "isolation=read_uncommitted")).hasSize(4);
    }

    @Test
    void aBadRecordFailsWithThoseAfterItInItsPartitionAndNoOthers() {
        Topic topic = clients.createTopic(2, Map.of("max.message.bytes", "1000"));
        var reply = http.post(
                "/produce",
                "{'topic':'%s','records':[{'value':'a'},{'value':'b'},{'value':'%s'},{'value':'d'},{'value':'e'}]}",
                topic.name(),
                "x".repeat(2000));
        assertThat(reply.refused(413, "message_too_large", "records[2].value")).contains("max.message.bytes");
        assertThat(each(reply.json().get("results"), "error"))
                .containsExactly(null, null, "message_too_large", null, "not_sent");
        http.post("/produce", "{'topic':'%s','value':'f','partition':0}", topic.name())
                .ok();
        assertThat(clients.readValues(topic)).containsExactlyInAnyOrder("a", "b", "d", "f");
    }

    @Test
    void aRequestLargerThanTheTopicsBatchesIsSplitInOrder() {
        Topic topic = clients.createTopic(1, Map.of("max.message.bytes", "1000"));
        List<String> values =
                IntStream.range(0, 2000).mapToObj(n -> "value " + n).toList();
        http.post(
                        "/produce",
                        "{'topic':'%s','records':[%s]}",
                        topic.name(),
                        values.stream()
                                .map(value -> "{'value':'" + value + "'}")
                                .collect(joining(",")))
                .ok();
        assertThat(clients.readValues(topic)).isEqualTo(values);
    }

    @Test
    void aTopicsLifeFromCreationToDeletion() {
        String name = uniqueName("life");
        http.post(
                        "/topics",
                        "{'name':'%s','partitions':3,'replication_factor':1,'config':{'cleanup.policy':'compact','retention.ms':-1}}",
                        name)
                .ok();
        http.post("/topics", "{'name':'%s'}", name).refused(409, "topic_already_exists", "name");
        http.post("/produce", "{'topic':'%s','value':1}", name).refused(400, "invalid_record", "key");
        http.post("/produce", "{'topic':'%s','key':'k','value':1,'partition':3}", name)
                .refused(404, "unknown_partition", "partition");
        http.post("/produce", "{'topic':'%s','key':'k','value':1,'partition':1}", name)
                .ok();
        http.post("/produce", "{'topic':'%s-auto','value':1}", name).ok();

        JsonNode described = http.get("/topics/" + name + "?from=1&limit=1").ok();
        assertThat(described.at("/config/cleanup.policy").asText()).isEqualTo("compact");
        assertThat(each(described.get("partitions"), "end_offset")).containsExactly("1");
        assertThat(described.at("/partitions/0/size_bytes").asInt()).isPositive();
        assertThat(described.get("next").asInt()).isEqualTo(2);
        JsonNode page = http.get("/topics?stats=true&limit=1&search=" + name).ok();
        assertThat(each(page.get("topics"), "records")).containsExactly("1");
        assertThat(each(
                        http.get("/topics?search=" + name + "&after="
                                        + page.get("next").asText())
                                .ok()
                                .get("topics"),
                        "name"))
                .containsExactly(name + "-auto");

        http.delete("/topics/" + name).ok();
        http.delete("/topics/" + name).refused(404, "unknown_topic", null);
        http.get("/topics/" + name).refused(404, "unknown_topic", "topic");
        assertThat(http.post("/produce", "{'topic':'%s','value':1}", name)
                        .ok()
                        .get("offset")
                        .asInt())
                .isZero();
    }

    private JsonNode read(Topic topic, String query) {
        return http.get("/topics/" + topic.name() + "/partitions/0/records?" + query)
                .ok();
    }

    private List<String> values(Topic topic, String query) {
        return each(read(topic, query).get("records"), "value");
    }
}
