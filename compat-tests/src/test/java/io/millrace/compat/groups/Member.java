package io.millrace.compat.groups;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Patience;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** A Java consumer that polls on a thread of its own, as an application's does, and commits as it goes. */
final class Member implements AutoCloseable {
    final Set<TopicPartition> owned = ConcurrentHashMap.newKeySet();
    final Queue<String> values = new ConcurrentLinkedQueue<>();
    final Queue<TopicPartition> revoked = new ConcurrentLinkedQueue<>();
    final Queue<TopicPartition> lost = new ConcurrentLinkedQueue<>();

    private final CompletableFuture<Void> running;
    private volatile boolean closing;

    Member(
            Clients clients,
            Map<String, ?> settings,
            BiConsumer<KafkaConsumer<String, String>, ConsumerRebalanceListener> subscribe) {
        var all = new HashMap<String, Object>(settings);
        all.put("enable.auto.commit", true);
        all.put("auto.commit.interval.ms", 100);
        running = CompletableFuture.runAsync(
                () -> run(clients.consumer(all), subscribe), task -> new Thread(task, "member").start());
    }

    /** Waits until the members own so many partitions each, in any order. */
    static void awaitShares(List<Member> members, Integer... sizes) {
        List<Integer> wanted = List.of(sizes).stream().sorted().toList();
        eventually().until(() -> members.stream().map(Member::share).sorted().toList(), wanted::equals);
    }

    private int share() {
        if (running.isDone()) {
            Patience.get(running);
        }
        return owned.size();
    }

    private void run(
            KafkaConsumer<String, String> consumer,
            BiConsumer<KafkaConsumer<String, String>, ConsumerRebalanceListener> subscribe) {
        try (consumer) {
            subscribe.accept(consumer, new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    owned.addAll(partitions);
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                    revoked.addAll(partitions);
                    owned.removeAll(partitions);
                }

                @Override
                public void onPartitionsLost(Collection<TopicPartition> partitions) {
                    lost.addAll(partitions);
                    owned.removeAll(partitions);
                }
            });
            while (!closing) {
                consumer.poll(Duration.ofMillis(50)).forEach(record -> values.add(record.value()));
            }
        }
    }

    @Override
    public void close() {
        closing = true;
        Patience.get(running);
    }
}
