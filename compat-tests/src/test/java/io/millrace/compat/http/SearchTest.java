package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Searching a whole topic. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class SearchTest {
    private static final long START_MS = System.currentTimeMillis() - 3_000_000;

    private final Broker broker;
    private final Clients clients;
    private final Http http;
    private final Topic topic;

    private record Found(List<JsonNode> records, long searched, int steps, List<String> errors) {
        List<String> keys() {
            return records.stream().map(record -> record.get("key").asText()).toList();
        }
    }

    SearchTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        http = new Http(broker);
        topic = clients.createTopic(3, Map.of());
    }

    @Test
    void pagesMergeThePartitionsByTimeInEitherOrder() {
        send(500, 10, "none");
        List<String> all = keys(IntStream.range(0, 500));
        Found oldest = search("'limit':37");
        assertThat(oldest.keys()).isEqualTo(all);
        assertThat(oldest.searched()).isEqualTo(500);
        Found newest = search("'limit':37,'order':'newest'");
        assertThat(newest.keys()).isEqualTo(keys(IntStream.range(0, 500).map(n -> 499 - n)));
        assertThat(newest.searched()).isEqualTo(500);
    }

    @Test
    void aRecordIsFoundByItsKeyItsTextAndItsTime() {
        send(300, 10, "none");
        assertThat(search("'key':'key-25'").keys()).containsExactly("key-25");
        assertThat(search("'key':'a2V5LTI1','key_encoding':'base64'").keys()).containsExactly("key-25");
        assertThat(search("'contains':'-29','in':'key'").keys()).hasSize(11);
        assertThat(search("'contains':'thé 123 '").keys()).containsExactly("key-123");
        assertThat(search("'contains':'thé 123 ','in':'headers'").keys()).isEmpty();
        assertThat(search("'contains':'trace-299','in':'headers'").keys()).containsExactly("key-299");
        assertThat(search("'partition':2,'offset':0,'limit':1,'key':'key-2'").keys())
                .containsExactly("key-2");

        http.post(
                        "/produce",
                        "{'topic':'%s','partition':0,'key':'late','value':1,'timestamp':%d}",
                        topic.name(),
                        START_MS + 101)
                .ok();
        assertThat(search("'from':" + (START_MS + 100) + ",'to':" + (START_MS + 102))
                        .keys())
                .containsExactlyInAnyOrder("key-100", "key-101", "key-102", "late");
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "zstd"})
    void aLargeSearchTakesBoundedStepsAndCountsEachRecordOnce(String codec) {
        send(6000, 1500, codec);
        for (String order : List.of("oldest", "newest")) {
            Found found = search("'contains':'7 ','in':'value','limit':10000,'order':'" + order + "'");
            assertThat(found.keys())
                    .containsExactlyInAnyOrderElementsOf(
                            keys(IntStream.range(0, 6000).filter(n -> n % 10 == 7)));
            assertThat(found.searched()).isEqualTo(6000);
            Found rare = search("'key':'key-3000','order':'" + order + "'");
            assertThat(rare.keys()).containsExactly("key-3000");
            assertThat(rare.searched()).isEqualTo(6000);
            assertThat(rare.steps()).isBetween(2, 30);
        }
        http.delete("/topics/" + topic.name()).ok();
    }

    @Test
    void markersAndAbortedRecordsAreNeitherFoundNorCounted() {
        try (var producer = clients.producer(Map.of("transactional.id", uniqueName("search")))) {
            producer.initTransactions();
            for (int n = 0; n < 6; n++) {
                producer.beginTransaction();
                Patience.get(producer.send(new ProducerRecord<>(topic.name(), 0, "key-" + n, "v")));
                if (n % 2 == 0) producer.commitTransaction();
                else producer.abortTransaction();
            }
        }
        eventually().until(() -> clients.endOffsets(topic).get(topic.partition(0)) == 12);
        Found found = search("'order':'newest','limit':1");
        assertThat(found.keys()).containsExactly("key-4", "key-2", "key-0");
        assertThat(found.searched()).isEqualTo(3);

        JsonNode preview = http.post(
                        "/rewind", "{'group_id':'%s','topic':'%1$s','to':'latest','dry_run':true}", topic.name())
                .ok();
        assertThat(preview.get("skipped") + " " + preview.get("replayed") + " " + preview.get("exact"))
                .isEqualTo("3 0 true");
    }

    @Test
    void damageIsNamedAndTheRestIsSearched() {
        for (int n = 0; n < 3; n++)
            http.post("/produce", "{'topic':'%s','partition':0,'key':'key-%d','value':'value'}", topic.name(), n)
                    .ok();
        Segments.flip(broker, new TopicPartition(topic.name(), 0), Batches.RECORDS_AT + 8);
        for (String order : List.of("oldest", "newest")) {
            Found found = search("'order':'" + order + "'");
            assertThat(found.keys()).containsExactlyInAnyOrder("key-1", "key-2");
            assertThat(found.errors()).containsExactly("corrupt_batch");
        }
        http.delete("/topics/" + topic.name()).ok();
    }

    @Test
    void aSearchGoesOnPastWhatWasDeletedButNotInAnotherTopic() {
        send(30, 10, "none");
        String cursor = step("'limit':1,'partition':0").get("cursor").asText();
        http.post("/topics/" + topic.name() + "/delete-records", "{'before':%d}", START_MS + 20)
                .ok();
        assertThat(Http.each(step("'limit':1,'cursor':'" + cursor + "'").get("records"), "key"))
                .containsExactly("key-23");

        String other = "/topics/" + clients.createTopic(3, Map.of()).name() + "/search";
        assertThat(http.post(other, "{'cursor':'%s'}", cursor).refused(400, "invalid_field", "cursor"))
                .contains("another topic");
        http.post(other, "{'cursor':'%s'}", cursor.substring(0, 40)).refused(400, "invalid_field", "cursor");
        http.post(other, "{'from':2,'to':1}").refused(400, "invalid_field", "to");
        http.post(other, "{'offset':2}").refused(400, "invalid_field", "offset");
        http.post(other, "{'partition':3}").refused(404, "unknown_partition", "partition");
    }

    @Test
    void aTailBringsWhatArrivesInAnyPartitionEvenANewOne() {
        send(9, 10, "none");
        JsonNode start = step("'order':'live'");
        assertThat(start.get("records")).isEmpty();
        http.post("/topics/" + topic.name() + "/partitions", "{'count':4}").ok();
        http.post(
                        "/produce",
                        "{'topic':'%s','records':[{'partition':1,'key':'a','value':1},{'partition':3,'key':'b','value':1}]}",
                        topic.name())
                .ok();
        JsonNode next = step("'order':'live','wait_ms':30000,'cursor':'"
                + start.get("cursor").asText() + "'");
        assertThat(Http.each(next.get("records"), "key")).containsExactlyInAnyOrder("a", "b");
        assertThat(step("'order':'live','cursor':'" + next.get("cursor").asText() + "'")
                        .get("records"))
                .isEmpty();
    }

    @Test
    void theHeaviestKeysComeFirst() {
        String records = Stream.of("'a'", "'b'", "'a'", "null", "'a'", "null")
                .map("{'partition':1,'value':'xy','key':%s}"::formatted)
                .collect(joining(","));
        http.post("/produce", "{'topic':'%s','records':[%s]}", topic.name(), records)
                .ok();
        assertThat(http.get("/topics/" + topic.name() + "/partitions/1/keys?limit=2")
                        .ok()
                        .toString()
                        .replace('"', '\''))
                .isEqualTo(
                        "{'sampled':6,'distinct':3,'keys':[{'key':'a','records':3,'size_bytes':9},{'key':null,'records':2,'size_bytes':4}]}");
    }

    /** Record n is n ms after the first. Partition 1 gets none of them, and 0 a quarter. */
    private void send(int count, int paddingChars, String codec) {
        try (var producer = clients.producer(Map.of("compression.type", codec, "batch.size", 100_000))) {
            for (int n = 0; n < count; n++) {
                var record = new ProducerRecord<>(
                        topic.name(),
                        n % 4 == 3 ? 0 : 2,
                        START_MS + n,
                        "key-" + n,
                        "thé " + n + " " + "x".repeat(paddingChars));
                record.headers().add("id", ("trace-" + n).getBytes(UTF_8));
                var unused = producer.send(record);
            }
        }
    }

    private static List<String> keys(IntStream numbers) {
        return numbers.mapToObj(n -> "key-" + n).toList();
    }

    private JsonNode step(String fields) {
        return http.post("/topics/" + topic.name() + "/search", "{%s}", fields).ok();
    }

    private Found search(String fields) {
        List<JsonNode> records = new ArrayList<>();
        List<String> errors = new ArrayList<>();
        long searched = 0;
        String cursor = "null";
        for (int steps = 1; ; steps++) {
            JsonNode step = step(fields + ",'cursor':" + cursor);
            step.get("records").forEach(records::add);
            errors.addAll(Http.each(step.get("errors"), "error"));
            searched += step.get("searched").asLong();
            cursor = step.get("cursor").toString();
            if (step.get("cursor").isNull()) return new Found(records, searched, steps, errors);
            assertThat(steps).isLessThan(100);
        }
    }
}
