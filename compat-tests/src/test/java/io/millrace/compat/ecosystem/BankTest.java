package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.errors.RetriableException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Two instances of the {@link Bank} on three brokers. Each round kills one of each while money is moving. */
@CompatTest
@Slow
class BankTest {
    private static final boolean IS_LONG = Boolean.getBoolean("millrace.long");
    private static final int ROUNDS = IS_LONG ? 18 : 1;

    private final Cluster cluster = Cluster.ofSize(3)
            .set("offsets.topic.num.partitions", 3)
            .set("transaction.state.log.num.partitions", 3)
            .set("group.streams.min.session.timeout.ms", 6_000)
            .set("group.streams.session.timeout.ms", 6_000)
            .set("group.streams.min.heartbeat.interval.ms", 500)
            .set("group.streams.heartbeat.interval.ms", 500)
            .set("group.streams.initial.rebalance.delay.ms", 0)
            .set("group.streams.num.standby.replicas", 1)
            .start();
    private final List<Path> stateDirectories = List.of(Scratch.directory("bank"), Scratch.directory("bank"));
    private final List<ChildProcess> instances = new ArrayList<>();
    private int bookingsSeen;

    @AfterEach
    void stop() {
        instances.forEach(ChildProcess::kill);
        cluster.close();
    }

    static List<String> protocols() {
        return IS_LONG ? List.of("streams", "classic") : List.of("streams");
    }

    @ParameterizedTest
    @MethodSource("protocols")
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void balancesStayExactWhileBrokersAndInstancesAreKilled(String protocol) {
        var clients = cluster.clients();
        clients.createTopic(new NewTopic(Bank.TRANSFERS, 3, (short) 3));
        Topic balances = clients.createTopic(new NewTopic(Bank.BALANCES, 3, (short) 3));
        stateDirectories.forEach(directory -> instances.add(startInstance(directory, protocol)));

        try (var customers = new Customers(clients);
                var auditor = clients.consumer(Map.of("isolation.level", "read_committed"))) {
            auditor.assign(balances.partitions());
            for (int round = 0; round < ROUNDS; round++) {
                awaitAllInSync();
                awaitBookings(auditor, customers.bookings() + 100);
                Broker broker = cluster.broker(round % 3 + 1);
                int instance = round % 2;

                broker.kill();
                instances.get(instance).kill();
                instances.set(instance, startInstance(stateDirectories.get(instance), protocol));

                awaitBookings(auditor, customers.bookings() + 100);
                broker.start();
            }
            Map<String, Long> expected = customers.finish();
            awaitBookings(auditor, customers.bookings());
            instances.forEach(ChildProcess::kill);

            var statements = Committed.records(clients, balances);
            var actual = new HashMap<String, Long>();
            statements.forEach(statement -> actual.put(statement.key(), Long.valueOf(statement.value())));
            assertThat(get(clients.admin().listGroups().all()))
                    .extracting(group -> group.type().orElseThrow())
                    .containsExactly(GroupType.parse(protocol));
            assertThat(actual).isEqualTo(expected);
            assertThat(statements.size()).as("bookings in the log").isEqualTo(customers.bookings());
            assertThat(bookingsSeen).as("bookings seen as they came").isEqualTo(customers.bookings());
            System.out.printf(
                    "[bank] %d bookings, %d rounds of kills, group.protocol=%s%n", bookingsSeen, ROUNDS, protocol);
        }
    }

    private ChildProcess startInstance(Path stateDirectory, String protocol) {
        return Jvm.withStreams().start("bank", Bank.class.getName(), cluster.bootstrap(), stateDirectory, protocol);
    }

    private void awaitBookings(Consumer<String, String> auditor, int count) {
        eventually()
                .failFast(
                        "An instance ended by itself", () -> !instances.stream().allMatch(ChildProcess::isAlive))
                .untilAsserted(() -> {
                    bookingsSeen += auditor.poll(Duration.ofMillis(100)).count();
                    assertThat(bookingsSeen).as("committed bookings").isGreaterThanOrEqualTo(count);
                });
    }

    private void awaitAllInSync() {
        var admin = cluster.clients().admin();
        eventually().ignoreExceptionsInstanceOf(RetriableException.class).until(() -> {
            var names = get(
                    admin.listTopics(new ListTopicsOptions().listInternal(true)).names());
            return get(admin.describeTopics(names).allTopicNames()).values().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .allMatch(partition -> partition.isr().size() == 3);
        });
    }
}
