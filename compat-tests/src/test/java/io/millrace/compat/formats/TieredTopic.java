package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import io.millrace.compat.metrics.Scrape;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** A topic that is wholly in a bucket, in enough segments to fill a page of its manifest. One has an aborted transaction. */
record TieredTopic(Cluster cluster, Path bucket) implements AutoCloseable {
    private static final String NAME = "tiered";
    private static final int RECORDS = 70;

    static TieredTopic plan() {
        Path bucket = Scratch.directory("bucket");
        return new TieredTopic(
                Cluster.ofSize(1)
                        .set("remote.log.storage.system.enable", true)
                        .set("remote.storage.url", "file://" + bucket)
                        .set("log.retention.check.interval.ms", 100)
                        .set("transaction.state.log.num.partitions", 1)
                        .create(),
                bucket);
    }

    void write() {
        Topic topic = cluster.clients()
                .createTopic(new NewTopic(NAME, 1, (short) 1)
                        .configs(Map.of(
                                "remote.storage.enable",
                                "true",
                                "retention.ms",
                                "-1",
                                "local.retention.bytes",
                                "0",
                                "segment.ms",
                                "1",
                                "file.delete.delay.ms",
                                "0")));
        try (var producer = cluster.clients().producer(Map.of("transactional.id", NAME))) {
            producer.initTransactions();
            producer.beginTransaction();
            get(producer.send(new ProducerRecord<>(NAME, "aborted")));
            producer.abortTransaction();
        }
        try (var producer = cluster.clients().producer(Map.of())) {
            for (int n = 0; n < RECORDS; n++) get(producer.send(new ProducerRecord<>(NAME, "" + n)));
        }
        eventually().until(() -> Segments.bytes(cluster.broker(1), topic.partition(0)).length == 0);
    }

    void check() {
        try (var consumer = cluster.clients().consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(List.of(new TopicPartition(NAME, 0)));
            assertThat(Clients.poll(consumer, RECORDS))
                    .map(record -> record.value())
                    .isEqualTo(IntStream.range(0, RECORDS)
                            .mapToObj(Integer::toString)
                            .toList());
        }
        var http = new Http(cluster.broker(1));
        String id = http.get("/remote/topics").ok().at("/topics/0/id").asText();
        JsonNode checked =
                http.get("/remote/topics/" + id + "/partitions/0/verify").ok();
        assertThat(checked.get("problems")).isEmpty();
        assertThat(checked.get("end_offset").asInt()).isEqualTo(RECORDS + 2);
        eventually().until(() -> Scrape.of(cluster.broker(1)).value("remote_storage_up") == 1);
    }

    @Override
    public void close() {
        cluster.close();
    }
}
