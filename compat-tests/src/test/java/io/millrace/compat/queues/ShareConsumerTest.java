package io.millrace.compat.queues;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.kafka.clients.consumer.AcknowledgeType.ACCEPT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.REJECT;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RELEASE;
import static org.apache.kafka.clients.consumer.AcknowledgeType.RENEW;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.ShareRequests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ShareConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.quota.ClientQuotaAlteration;
import org.apache.kafka.common.quota.ClientQuotaEntity;
import org.junit.jupiter.api.Test;

/** The official share consumer, unmodified. */
@CompatTest
class ShareConsumerTest {
    @Test
    void eachAnswerHasItsEffect(Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 4);
        String group = clients.shareGroup();
        Map<String, AcknowledgeType> firstAnswers = new HashMap<>(Map.of("1", RELEASE, "2", REJECT, "3", RENEW));

        try (var worker = start(clients, group, topic)) {
            var seen = work(worker, 6, job -> Objects.requireNonNullElse(firstAnswers.remove(job.value()), ACCEPT));

            // The client hands a renewed record over again.
            assertThat(seen)
                    .extracting(job -> job.value() + "x" + job.deliveryCount().orElseThrow())
                    .containsExactlyInAnyOrder("0x1", "1x1", "2x1", "3x1", "3x1", "1x2");
        }
        eventually().until(() -> startOffset(clients, group, topic) == 4);
    }

    @Test
    void readCommittedWaitsForATransactionAndDropsAnAbortedOne(Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        String group = clients.shareGroup("share.isolation.level=read_committed");
        try (var producer = clients.producer(Map.of("transactional.id", group));
                var worker = start(clients, group, topic)) {
            producer.initTransactions();
            for (String value : List.of("aborted", "committed")) {
                producer.beginTransaction();
                get(producer.send(new ProducerRecord<>(topic.name(), value)));
                assertThat(worker.poll(Duration.ofMillis(300))).isEmpty();
                if (value.equals("aborted")) producer.abortTransaction();
                else producer.commitTransaction();
            }

            assertThat(work(worker, 1, job -> ACCEPT))
                    .extracting(ConsumerRecord::value)
                    .containsExactly("committed");
        }
    }

    @Test
    @MillraceOnly("Kafka stops about 2,000 records after the one that is held")
    void aWorkerThatHoldsTheFirstJobStopsNoOther(Broker broker, Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 20_000);
        String group = clients.shareGroup("share.record.lock.duration.ms=60000");

        try (var partition = new RawPartition(broker, topic);
                var other = start(clients, group, topic)) {
            var fetch = new ShareRequests(group, topic)
                    .fetch("slow", 0, 1)
                    .setShareAcquireMode((byte) 1)
                    .setMaxWaitMs(30_000);
            partition.client().call(fetch, 2, ShareFetchResponseData.class);

            assertThat(work(other, 19_999, job -> ACCEPT))
                    .extracting(ConsumerRecord::offset)
                    .doesNotHaveDuplicates()
                    .doesNotContain(0L);
            assertThat(startOffset(clients, group, topic)).isZero();

            partition.client().close();
            assertThat(work(other, 1, job -> ACCEPT))
                    .extracting(job -> job.offset() + "x" + job.deliveryCount().orElseThrow())
                    .containsExactly("0x2");
        }
    }

    @Test
    @MillraceOnly("Kafka has no order, and drops a dead letter's headers")
    void compressedJobsKeepEachKeysOrderThroughRetriesAndDeadLetters(Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        Topic letters = clients.createTopic(new NewTopic("dlq." + topic.name(), 2, (short) -1)
                .configs(Map.of("errors.deadletterqueue.group.enable", "true")));
        String group = clients.shareGroup(
                "share.ordering=key",
                "share.retry.backoff.ms=20",
                "errors.deadletterqueue.topic.name=" + letters.name());
        try (var producer = clients.producer(Map.of("compression.type", "zstd"))) {
            for (int n = 0; n < 200; n++) {
                var job = new ProducerRecord<>(topic.name(), "key-" + n % 10, "" + n);
                job.headers().add("trace", ("trace-" + n).getBytes(UTF_8));
                var unused = producer.send(job);
            }
        }

        try (var worker = start(clients, group, topic)) {
            var seen = work(
                    worker,
                    200 + 4 + 28,
                    job -> job.offset() == 11
                                    || (job.offset() % 7 == 3
                                            && job.offset() < 199
                                            && job.deliveryCount().orElseThrow() == 1)
                            ? RELEASE
                            : ACCEPT);

            seen.stream()
                    .collect(Collectors.groupingBy(ConsumerRecord::key))
                    .values()
                    .forEach(ofKey ->
                            assertThat(ofKey).extracting(ConsumerRecord::offset).isSorted());
        }
        assertThat(clients.readAll(letters)).singleElement().satisfies(letter -> {
            assertThat(letter.partition() + " " + letter.key() + " " + letter.value())
                    .isEqualTo("0 key-1 11");
            assertThat(letter.headers())
                    .extracting(header -> header.key() + "=" + new String(header.value(), UTF_8))
                    .contains(
                            "trace=trace-11",
                            "__dlq.errors.offset=11",
                            "__dlq.errors.delivery.count=5",
                            "__dlq.errors.group=" + group);
        });
    }

    @Test
    @Slow
    @MillraceOnly("Kafka never delivers those jobs again")
    void underLatestAKillBeforeTheFirstAcknowledgementLosesNoJobAndRepeatsNoConfirmedOne() {
        try (var cluster = Cluster.ofSize(1).start()) {
            Topic topic = cluster.clients().createTopic(1, Map.of());
            cluster.clients().fill(topic, 2);
            var group = new ShareRequests("latest", topic);
            try (var partition = new RawPartition(cluster.broker(1), topic)) {
                assertThat(acquire(partition.client(), group.fetch("a", 0, 10))).isEmpty();
                partition.append(Batches.of("a", "b", "c"));
                assertThat(acquire(partition.client(), group.fetch("a", 1, 10))).containsExactly("2-4x1");
                cluster.broker(1).kill();
            }
            for (String expected : List.of("2-4x1", "3-4x1")) {
                cluster.start();
                try (var partition = new RawPartition(cluster.broker(1), topic).awaitLeading()) {
                    assertThat(acquire(partition.client(), group.fetch("a", 0, 10)))
                            .containsExactly(expected);
                    partition.client().call(group.acknowledge("a", 1, 2, 2, ShareRequests.ACCEPT), 2, ApiMessage.class);
                    cluster.broker(1).kill();
                }
            }
        }
    }

    @Test
    void aFetchQuotaSlowsAShareConsumer(Broker broker, Clients clients) {
        Topic topic = clients.createTopic(1, Map.of());
        clients.fill(topic, 2_000);
        String group = clients.shareGroup();
        var entity = new ClientQuotaEntity(Map.of(ClientQuotaEntity.CLIENT_ID, group));
        Function<Double, Void> limit = rate -> get(clients.admin()
                .alterClientQuotas(List.of(new ClientQuotaAlteration(
                        entity, List.of(new ClientQuotaAlteration.Op("consumer_byte_rate", rate)))))
                .all());
        limit.apply(100.0);
        try (var client = broker.connect().named(group)) {
            eventually()
                    .until(() -> client.call(
                                                    new ShareRequests(group, topic).reset(0),
                                                    0,
                                                    AlterShareGroupOffsetsResponseData.class)
                                            .errorCode()
                                    == 0
                            && client.call(
                                                    new ShareRequests(group, topic)
                                                            .fetch("a", 0, 2_000)
                                                            .setMaxWaitMs(500),
                                                    2,
                                                    ShareFetchResponseData.class)
                                            .throttleTimeMs()
                                    > 0);
        } finally {
            limit.apply(null);
        }
    }

    private static List<String> acquire(RawClient client, ShareFetchRequestData request) {
        return client.call(request, 2, ShareFetchResponseData.class).responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .flatMap(partition -> partition.acquiredRecords().stream())
                .map(range -> range.firstOffset() + "-" + range.lastOffset() + "x" + range.deliveryCount())
                .toList();
    }

    private static ShareConsumer<String, String> start(Clients clients, String group, Topic topic) {
        var worker = clients.shareConsumer(group, Map.of());
        worker.subscribe(List.of(topic.name()));
        return worker;
    }

    /** Answers this many deliveries, and returns them once the answers are confirmed. */
    private static List<ConsumerRecord<String, String>> work(
            ShareConsumer<String, String> worker,
            int count,
            Function<ConsumerRecord<String, String>, AcknowledgeType> answer) {
        List<ConsumerRecord<String, String>> seen = new ArrayList<>();
        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            for (var job : worker.poll(Duration.ofMillis(50))) {
                worker.acknowledge(job, answer.apply(job));
                seen.add(job);
            }
            assertThat(worker.commitSync().values()).allMatch(Optional::isEmpty);
            return seen.size() >= count;
        });
        return seen;
    }

    private static long startOffset(Clients clients, String group, Topic topic) {
        return get(clients.admin()
                        .listShareGroupOffsets(Map.of(group, new ListShareGroupOffsetsSpec()))
                        .partitionsToOffsetInfo(group))
                .get(topic.partition(0))
                .startOffset();
    }
}
