package io.millrace.compat.bench;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** One run of a produce load, on a topic of its own. Closing it gives the topic's disk space back. */
final class Run implements AutoCloseable {
    static final String TLS_LISTENER = "SSL";

    private final Cluster cluster;
    private final Shape shape;
    private final Optional<SslContext> tls;
    private final RunTopic created;
    private final Topic topic;
    private final List<Integer> leaderPorts;
    private final Histogram latenciesNs = new Histogram(Duration.ofMinutes(10).toNanos(), 3);

    private List<ProduceLane> producers = List.of();
    private Duration produceTime = Duration.ZERO;
    private Duration fetchTime = Duration.ZERO;
    private Duration brokerCpu = Duration.ZERO;
    private Duration generatorCpu = Duration.ZERO;

    /** With {@code tls}, the load goes to each broker's {@link #TLS_LISTENER}. */
    Run(Cluster cluster, Shape shape, Optional<SslContext> tls) {
        this.tls = tls;
        this.cluster = cluster;
        this.shape = shape;
        created = new RunTopic(cluster, shape.connections(), shape.replicas(), shape.topicSettings());
        topic = created.topic();
        leaderPorts = IntStream.range(0, topic.size())
                .mapToObj(created::leader)
                .map(leader -> tls.isPresent() ? leader.port(TLS_LISTENER) : leader.port())
                .toList();
    }

    /** Produces until either limit, and returns how long that took. */
    Duration produce(Duration maxTime, long maxBytes) {
        long maxRequests = maxBytes / shape.replicas() / ProduceLane.batchBytes(shape);
        var finish = new ProduceLane.Finish(maxTime, maxRequests);
        producers = IntStream.range(0, topic.size())
                .mapToObj(partition -> new ProduceLane(topic.id(), partition, shape, finish, latenciesNs))
                .toList();
        Duration brokerCpuBefore = Machine.cpuTime(cluster);
        Duration generatorCpuBefore = Machine.threadCpuTime();
        produceTime = Generator.drive(producers, leaderPorts, tls);
        generatorCpu = Machine.threadCpuTime().minus(generatorCpuBefore);
        brokerCpu = Machine.cpuTime(cluster).minus(brokerCpuBefore);
        return produceTime;
    }

    /** Reads back everything that was produced. */
    void fetchAll() {
        var fetchers = IntStream.range(0, topic.size())
                .mapToObj(partition -> new FetchLane(
                        topic.id(), partition, producers.get(partition).endOffset()))
                .toList();
        fetchTime = Generator.drive(fetchers, leaderPorts, tls);
    }

    double requestsPerSecond() {
        return requests() * 1e9 / produceTime.toNanos();
    }

    double brokerCpuUsPerRequest() {
        return brokerCpu.toNanos() / 1e3 / requests();
    }

    double latencyUs(double percentile) {
        return latenciesNs.getValueAtPercentile(percentile) / 1e3;
    }

    double producedMegabytesPerSecond() {
        return megabytesPerSecond(produceTime);
    }

    double fetchedMegabytesPerSecond() {
        return megabytesPerSecond(fetchTime);
    }

    /** Shows whether the generator, rather than the broker, was the limit. */
    String cpuUse() {
        return String.format(
                Locale.ROOT,
                "%,d requests in %.2f s; CPU us/request: broker %s, generator %s",
                requests(),
                produceTime.toNanos() / 1e9,
                Report.number(brokerCpuUsPerRequest()),
                Report.number(generatorCpu.toNanos() / 1e3 / requests()));
    }

    private double megabytesPerSecond(Duration time) {
        return requests() * shape.valueBytesPerRequest() * 1e3 / time.toNanos();
    }

    private long requests() {
        return latenciesNs.getTotalCount();
    }

    @Override
    public void close() {
        created.close();
    }
}
