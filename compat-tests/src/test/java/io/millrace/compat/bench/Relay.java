package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/** One Java producer on a {@link FixedRate}, and groups that each read all that it writes as it is written. */
final class Relay implements AutoCloseable {
    private final Cluster cluster;
    private final Topic topic;
    private final Feed feed;
    private final List<Tail> tails;
    private List<CompletableFuture<Histogram>> reading = List.of();
    private long sent;

    Relay(Cluster cluster, Topic topic, Map<String, ?> producerSettings, int groups) {
        this.cluster = cluster;
        this.topic = topic;
        feed = new Feed(cluster, topic, producerSettings);
        tails = Stream.generate(() -> new Tail(cluster, topic)).limit(groups).toList();
    }

    /** Returns once every group has joined and has read from every partition. */
    void connect() {
        run(topic.size(), Duration.ofSeconds(1));
    }

    /** For each record and group, the time from when the send was due to the return of the poll that brought it. */
    Histogram run(int perSecond, Duration time) {
        long total = sent + perSecond * time.toMillis() / 1_000;
        reading = tails.stream()
                .map(tail -> Crew.start(() -> tail.readUpTo(total)))
                .toList();
        new FixedRate(perSecond).run(dueNs -> sent < total, dueNs -> {
            feed.send((int) (sent % topic.size()), Tail.key(sent, dueNs), () -> {});
            sent++;
        });
        Audit.checkStored(cluster, topic, feed.flush());
        var latenciesNs = new Histogram(3);
        reading.forEach(tail -> latenciesNs.add(tail.join()));
        return latenciesNs;
    }

    @Override
    public void close() {
        feed.close();
        // After a failure some still poll, and a consumer may not be closed while they do.
        tails.forEach(Tail::interrupt);
        reading.forEach(tail -> tail.exceptionally(interrupted -> null).join());
        tails.stream()
                .map(tail -> CompletableFuture.runAsync(tail::close, Crew.THREAD_EACH))
                .toList()
                .forEach(CompletableFuture::join);
    }
}
