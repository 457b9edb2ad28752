package io.millrace.compat.transactions;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Tool;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A consume-transform-produce loop on three brokers, which lose each of their roles in mid-transaction. */
@CompatTest
@Slow
class ExactlyOnceFailoverTest {
    private static final String ID = "copier";
    private static final String GROUP = "copiers";
    private static final String TRANSACTIONS = "__transaction_state";
    private static final String OFFSETS = "__consumer_offsets";

    @AutoClose
    private final Cluster cluster = Cluster.ofSize(3)
            .set("transaction.state.log.num.partitions", 1)
            .set("offsets.topic.num.partitions", 1)
            .start();

    private final Clients clients = cluster.clients();
    private final Topic input = clients.createTopic(3, Map.of());
    private final Topic output = clients.createTopic(3, Map.of());
    private final List<String> expected = new ArrayList<>();
    private final Map<TopicPartition, OffsetAndMetadata> expectedOffsets = new HashMap<>();

    @Test
    void dataAndOffsetsCommitTogetherOrNotAtAll(@TempDir Path directory) throws IOException {
        List<String> all = IntStream.range(0, 600).mapToObj(Integer::toString).toList();
        // kcat speaks the first protocol, so this takes that across brokers too.
        Tool.KCAT.runReading(
                Files.write(directory.resolve("lines"), all),
                "-P",
                "-b",
                cluster.bootstrap(),
                "-t",
                input.name(),
                "-X",
                "transactional.id=loader",
                "-X",
                "sticky.partitioning.linger.ms=0");
        try (var copier = new Copier()) {
            copier.copyAndCommit(5);

            copier.begin();
            Broker coordinator = killLeaderOf(TRANSACTIONS);
            copier.commit();
            copier.copyAndCommit(3);
            checkAndRestart(coordinator);

            copier.begin();
            Broker groupCoordinator = killLeaderOf(OFFSETS);
            copier.commit();
            checkAndRestart(groupCoordinator);

            // A frozen leader takes no marker, so the coordinator dies with the commit decided and unfinished.
            copier.begin();
            coordinator = leaderOf(TRANSACTIONS);
            Broker frozen = cluster.broker(coordinator.id() % 3 + 1);
            frozen.freeze();
            copier.commit();
            coordinator.kill();
            frozen.thaw();
            checkAndRestart(coordinator);

            // The application dies too, and its successor has to abort.
            copier.begin();
        }
        Broker leader = killLeaderOf(output.name());
        try (var successor = new Copier()) {
            check();
            while (expected.size() < all.size()) successor.copyAndCommit(1);
        }
        checkAndRestart(leader);
        assertThat(expected).containsExactlyInAnyOrderElementsOf(all);
    }

    private Broker leaderOf(String topic) {
        awaitInSync();
        return cluster.broker(
                clients.describe(topic).partitions().get(0).leader().id());
    }

    private Broker killLeaderOf(String topic) {
        Broker leader = leaderOf(topic);
        leader.kill();
        return leader;
    }

    private void checkAndRestart(Broker killed) {
        check();
        killed.start();
        awaitInSync();
    }

    /** Both reads wait until no last stable offset is held back. */
    private void check() {
        assertThat(new Committed(clients, output).values()).containsExactlyInAnyOrderElementsOf(expected);
        var stable = new ListConsumerGroupOffsetsOptions().requireStable(true);
        var offsets =
                get(clients.admin().listConsumerGroupOffsets(GROUP, stable).partitionsToOffsetAndMetadata());
        assertThat(offsets).isEqualTo(expectedOffsets);
    }

    private void awaitInSync() {
        eventually()
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> Stream.of(TRANSACTIONS, OFFSETS, input.name(), output.name())
                        .flatMap(topic -> clients.describe(topic).partitions().stream())
                        .allMatch(partition -> partition.isr().size() == 3));
    }

    /** Each transaction copies twenty records or fewer, to all of the output's partitions. */
    private final class Copier implements AutoCloseable {
        private final KafkaProducer<String, String> producer = clients.producer(Map.of("transactional.id", ID));
        private final KafkaConsumer<String, String> consumer = clients.consumer(
                Map.of("group.id", GROUP, "max.poll.records", 20, "isolation.level", "read_committed"));
        private final List<String> pending = new ArrayList<>();
        private Map<TopicPartition, OffsetAndMetadata> pendingOffsets = Map.of();

        Copier() {
            producer.initTransactions();
            consumer.assign(input.partitions());
        }

        void copyAndCommit(int transactions) {
            for (int n = 0; n < transactions; n++) {
                begin();
                commit();
            }
        }

        void begin() {
            ConsumerRecords<String, String> records =
                    eventually().until(() -> consumer.poll(Duration.ofMillis(100)), polled -> !polled.isEmpty());
            producer.beginTransaction();
            records.forEach(record -> {
                pending.add(record.value());
                var unused = producer.send(
                        new ProducerRecord<>(output.name(), pending.size() % output.size(), null, record.value()));
            });
            producer.flush();
            pendingOffsets = records.nextOffsets();
            producer.sendOffsetsToTransaction(pendingOffsets, consumer.groupMetadata());
        }

        void commit() {
            producer.commitTransaction();
            expected.addAll(pending);
            expectedOffsets.putAll(pendingOffsets);
            pending.clear();
        }

        /** Says nothing to the brokers, as a crash would. */
        @Override
        public void close() {
            producer.close(Duration.ZERO);
            consumer.close();
        }
    }
}
