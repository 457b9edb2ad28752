package io.millrace.compat.link;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.ecosystem.Bank;
import io.millrace.compat.ecosystem.Committed;
import io.millrace.compat.ecosystem.Customers;
import io.millrace.compat.ecosystem.Jvm;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Moves a busy Apache Kafka to three brokers, of which one is killed during the copy and another during the promotion. */
@Slow
@CompatTest
@MillraceOnly("Kafka has no links")
@LongRun
class MigrationTest {
    private final Cluster kafka = Cluster.ofSize(1)
            .product(Product.KAFKA)
            .set("log.cleaner.backoff.ms", 500)
            .set("transaction.state.log.num.partitions", 3)
            .start();
    private final Cluster millrace = Cluster.ofSize(3)
            .set("log.cleaner.backoff.ms", 500)
            .set("offsets.topic.num.partitions", 3)
            .set("transaction.state.log.num.partitions", 3)
            .start();
    private final Clients source = kafka.clients();
    private final Clients copy = millrace.clients();
    private final LinkCli link = new LinkCli(millrace.broker(1));

    private final Topic transfers = create(Bank.TRANSFERS, Map.of());
    private final Topic balances = create(Bank.BALANCES, Map.of());
    private final Topic orders = create(Shop.ORDERS, Map.of());
    private final Topic stock = create(
            Shop.STOCK, Map.of("cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0"));
    private final Topic archive = create("archive", Map.of());

    private final Path stateDirectory = Scratch.directory("bank");
    private final Shop shop = new Shop();
    private final List<String> shipped = new ArrayList<>();
    private final Map<String, Long> expectedBalances = new HashMap<>();
    private int expectedBookings;
    private ChildProcess bank;

    @AfterEach
    void stop() {
        try (kafka;
                millrace) {
            if (bank != null) bank.kill();
            shop.stop();
        }
    }

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void everyApplicationResumesWithNothingLostOrRepeated() {
        source.fill(archive, 300_000);
        startBank(kafka);
        shop.start(source);
        try (var customers = new Customers(source)) {
            awaitBookings(source, 500);
            shop.awaitProgress();
            copyWhileABrokerIsKilled();
            ship(source, 100);
            assertThat(link.run("verify").succeeded()).contains("21 partition(s)");

            // The customers go on, so that the bank has work left over and the promotion has to wait.
            shop.stop();
            bank.terminate();
            assertThat(link.at(millrace.broker(2)).run("verify").succeeded()).contains("2 group(s)");
            promoteWhileABrokerIsKilled(customers);
        }
        for (Topic topic : List.of(transfers, balances, orders, archive))
            assertThat(recordsOf(copy, topic).equals(recordsOf(source, topic)))
                    .as("%s is the same", topic)
                    .isTrue();
        kafka.broker(1).kill();

        startBank(millrace);
        shop.start(copy);
        try (var customers = new Customers(copy)) {
            awaitBookings(copy, expectedBookings + 500);
            shop.awaitProgress();
            finish(customers);
        }
        shop.stop();
        awaitBookings(copy, expectedBookings);
        bank.terminate();
        ship(copy, shop.orders.size() - shipped.size());

        assertThat(Committed.records(copy, balances)).hasSize(expectedBookings);
        assertThat(lastValues(balances))
                .hasSameSizeAs(expectedBalances)
                .allSatisfy((account, balance) ->
                        assertThat(Long.valueOf(balance)).as(account).isEqualTo(expectedBalances.get(account)));
        assertThat(bank.output().lines().filter(line -> line.contains("Finished restoring changelog")))
                .as("the old state is used as it is")
                .hasSize(3)
                .allMatch(line -> line.contains("total number of 0 records"));
        assertThat(sorted(Committed.values(copy, orders))).isEqualTo(sorted(shop.orders));
        assertThat(sorted(shipped)).isEqualTo(sorted(shop.orders));
        assertThat(lastValues(stock)).isEqualTo(shop.stock);
        for (Topic topic : List.of(transfers, balances, orders, archive)) awaitIdenticalReplicas(topic);
        System.out.printf("[timing] moved %d bookings and %d orders%n", expectedBookings, shipped.size());
    }

    private void copyWhileABrokerIsKilled() {
        copy.alterBroker("", "link.throttled.rate=50000");
        link.run("create", "--from", kafka.bootstrap()).succeeded();
        eventually()
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> copy.endOffsets(archive).values().stream().allMatch(end -> end > 0));
        int controller = get(copy.admin().describeCluster().controller()).id();
        Broker victim = millrace.broker(controller == 3 ? 2 : controller);
        assertThat(link.status().get("lag").asLong()).isGreaterThan(10_000);
        victim.kill();
        copy.alterBroker("", "link.throttled.rate");
        shop.awaitProgress();
        link.at(millrace.broker(3)).awaitStatus(status -> status.path("lag").asLong(Long.MAX_VALUE) < 1_000);
        victim.start();
    }

    /** It is the broker that carries out the command, while it waits to see that the source stays still. */
    private void promoteWhileABrokerIsKilled(Customers customers) {
        Broker victim = millrace.broker(3);
        try (ChildProcess promote = link.at(victim).start("promote", "--timeout", 100)) {
            eventually().until(() -> promote.output().contains("Waiting: "));
            finish(customers);
            link.awaitCaughtUp();
            assertThat(promote.isAlive()).isTrue();
            victim.kill();
            victim.start();
            assertThat(promote.awaitSuccess()).contains("7 topic(s) are now writable");
        }
    }

    private void startBank(Cluster cluster) {
        bank = Jvm.withStreams().start("bank", Bank.class.getName(), cluster.bootstrap(), stateDirectory);
    }

    private void finish(Customers customers) {
        customers.finish().forEach((account, balance) -> expectedBalances.merge(account, balance, Long::sum));
        expectedBookings += customers.bookings();
    }

    /** Reads at least so many more orders, in a group. */
    private void ship(Clients clients, int count) {
        try (var consumer = clients.consumer(
                Map.of("group.id", "shipping", "isolation.level", "read_committed", "max.poll.records", 10))) {
            consumer.subscribe(List.of(orders.name()));
            Clients.poll(consumer, count).forEach(order -> shipped.add(order.value()));
            consumer.commitSync();
        }
    }

    private void awaitBookings(Clients clients, int count) {
        try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            consumer.assign(balances.partitions());
            Clients.poll(consumer, count);
        }
    }

    private void awaitIdenticalReplicas(Topic topic) {
        for (TopicPartition partition : topic.partitions())
            eventually()
                    .alias("identical replicas of " + partition)
                    .until(() -> millrace.brokers().stream()
                                    .map(broker -> ByteBuffer.wrap(Segments.bytes(broker, partition)))
                                    .distinct()
                                    .count()
                            == 1);
    }

    private Map<String, String> lastValues(Topic topic) {
        Map<String, String> values = new HashMap<>();
        Committed.records(copy, topic).forEach(record -> values.compute(record.key(), (key, old) -> record.value()));
        return values;
    }

    private Topic create(String name, Map<String, String> settings) {
        return source.createTopic(new NewTopic(name, 3, (short) 1).configs(settings));
    }

    private static List<String> recordsOf(Clients clients, Topic topic) {
        return sorted(Committed.records(clients, topic).stream()
                .map(record -> record.partition() + "@" + record.offset() + " " + record.key() + "=" + record.value())
                .toList());
    }

    private static List<String> sorted(List<String> values) {
        return values.stream().sorted().toList();
    }
}
