package io.millrace.compat.transactions;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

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
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Transactions as the Java client, kcat and Kafka's tools run them. */
@CompatTest
class TransactionalClientsTest {
    private final Broker broker;
    private final Clients clients;
    private final Topic topic;
    private final Committed committed;
    private final String id = uniqueName("transactional");

    TransactionalClientsTest(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        topic = clients.createTopic(2, Map.of());
        committed = new Committed(clients, topic);
    }

    @Test
    void readersSeeWhatWasCommittedAndNothingPastAnOpenTransaction() {
        try (var producer = started(clients, id);
                var other = started(clients, uniqueName("other"))) {
            begin(producer, topic, "kept");
            producer.commitTransaction();
            begin(producer, topic, "dropped");
            producer.abortTransaction();
            begin(producer, topic, "open");
            begin(other, topic, "behind");
            other.commitTransaction();
            assertThat(committed.valuesSoFar()).containsExactly("kept", "kept");
            assertThat(clients.readValues(topic)).hasSize(8);

            producer.commitTransaction();
            assertThat(committed.values())
                    .containsExactlyInAnyOrder("kept", "kept", "open", "open", "behind", "behind");
        }
    }

    @Test
    void aNewProducerAbortsAndFencesTheOld() {
        try (var old = started(clients, id)) {
            begin(old, topic, "old");
            try (var successor = started(clients, id)) {
                assertThatThrownBy(old::commitTransaction).isInstanceOf(ProducerFencedException.class);
                begin(successor, topic, "new");
                successor.commitTransaction();
            }
        }
        assertThat(committed.values()).containsExactly("new", "new");
    }

    @Test
    void offsetsCountOnlyIfTheirTransactionCommits() {
        try (var producer = started(clients, id);
                var consumer = clients.consumer(Map.of("group.id", uniqueName("group")))) {
            var partition = topic.partition(0);
            producer.beginTransaction();
            producer.sendOffsetsToTransaction(Map.of(partition, new OffsetAndMetadata(3)), consumer.groupMetadata());
            producer.commitTransaction();
            producer.beginTransaction();
            producer.sendOffsetsToTransaction(Map.of(partition, new OffsetAndMetadata(9)), consumer.groupMetadata());
            producer.abortTransaction();
            assertThat(consumer.committed(Set.of(partition)).get(partition).offset())
                    .isEqualTo(3);
        }
    }

    @Test
    void aTransactionEndsEvenIfOneOfItsTopicsWasDeleted() {
        Topic doomed = clients.createTopic(new NewTopic(uniqueName("doomed"), 1, (short) 1));
        try (var producer = started(clients, id)) {
            begin(producer, topic, "kept");
            get(producer.send(new ProducerRecord<>(doomed.name(), "gone")));
            get(clients.admin().deleteTopics(List.of(doomed.name())).all());
            producer.commitTransaction();
        }
        eventually()
                .until(() ->
                        get(clients.admin().describeTransactions(List.of(id)).description(id))
                                        .state()
                                == TransactionState.COMPLETE_COMMIT);
        assertThat(committed.values()).containsExactly("kept", "kept");
    }

    @Test
    void kcatProducesInATransaction(@TempDir Path directory) throws IOException {
        Path input = Files.write(directory.resolve("lines"), List.of("one", "two"));
        Tool.KCAT.runReading(
                input, "-P", "-b", broker.address(), "-t", topic.name(), "-p", 0, "-X", "transactional.id=" + id);
        try (var producer = started(clients, id)) {
            begin(producer, topic, "dropped");
            producer.abortTransaction();
        }
        assertThat(committed.values()).containsExactly("one", "two");
        assertThat(Tool.KCAT.run("-C", "-b", broker.address(), "-t", topic.name(), "-e", "-q"))
                .isEqualTo("one\ntwo\n");
    }

    @Test
    void kafkaTransactionsShowsAndAbortsATransaction() {
        try (var producer = started(clients, id)) {
            begin(producer, topic, "stuck");
            assertThat(tool("list")).containsPattern(id + "\\s+\\d+\\s+\\d+\\s+Ongoing");
            assertThat(tool("describe", "--transactional-id", id))
                    .contains("Ongoing", topic.name() + "-0", topic.name() + "-1");
            assertThat(tool("describe-producers", "--topic", topic.name(), "--partition", 0)
                            .lines())
                    .hasSize(2);

            tool("abort", "--topic", topic.name(), "--partition", 0, "--start-offset", 0);
            assertThat(committed.stableOffsets()).isEqualTo(Map.of(topic.partition(0), 2L, topic.partition(1), 0L));
            tool("forceTerminateTransaction", "--transactionalId", id);
            assertThat(committed.values()).isEmpty();
        }
    }

    @Test
    @Slow
    void anOpenTransactionOutlivesKillNine() {
        try (var cluster =
                Cluster.ofSize(1).set("transaction.state.log.num.partitions", 1).start()) {
            Clients own = cluster.clients();
            Topic orders = own.createTopic(2, Map.of());
            try (var survivor = started(own, "survivor");
                    var abandoned = started(own, "abandoned")) {
                begin(survivor, orders, "before");
                begin(abandoned, orders, "abandoned");
                cluster.broker(1).kill();
                cluster.start();
                get(survivor.send(new ProducerRecord<>(orders.name(), "after")));
                survivor.commitTransaction();
                started(own, "abandoned").close();
            }
            assertThat(new Committed(own, orders).values()).containsExactlyInAnyOrder("before", "before", "after");

            Path log = cluster.broker(1).dataDir().resolve("__transaction_state-0/00000000000000000000.log");
            assertThat(Tool.DUMP_LOG.run("--transaction-log-decoder", "--files", log))
                    .contains(
                            "\"transactionalId\":\"survivor\"", "\"topic\":\"" + orders.name() + "\"", "CompleteCommit")
                    .doesNotContain("Error at offset");
        }
    }

    private String tool(Object... args) {
        return Tool.TRANSACTIONS.run(Stream.concat(Stream.of("--bootstrap-server", broker.address()), Stream.of(args))
                .toArray());
    }

    private static KafkaProducer<String, String> started(Clients clients, String transactionalId) {
        // One transaction stays open while five tools run, which on a busy machine may outlast the default minute.
        var producer = clients.producer(Map.of("transactional.id", transactionalId, "transaction.timeout.ms", 300_000));
        producer.initTransactions();
        return producer;
    }

    /** Begins a transaction that writes the value to every partition. */
    private static void begin(KafkaProducer<String, String> producer, Topic topic, String value) {
        producer.beginTransaction();
        for (int partition = 0; partition < topic.size(); partition++) {
            get(producer.send(new ProducerRecord<>(topic.name(), partition, null, value)));
        }
    }
}
