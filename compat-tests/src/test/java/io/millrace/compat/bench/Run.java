package io.millrace.compat.bench;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.HdrHistogram.Histogram;

/** One run of a produce load, into a sink of its own, which it closes. */
final class Run implements AutoCloseable {
    private final Sink sink;
    private final Shape shape;
    private final int batchBytes;
    private final List<Offsets> partitions;
    private final Histogram latenciesNs = new Histogram(Duration.ofMinutes(10).toNanos(), 3);

    private Duration produceTime = Duration.ZERO;
    private Duration fetchTime = Duration.ZERO;
    private Duration brokerCpu = Duration.ZERO;
    private double compilerPercent;
    private Duration generatorCpu = Duration.ZERO;

    Run(Sink sink, Shape shape) {
        this.sink = sink;
        this.shape = shape;
        batchBytes = ProduceLane.batchBytes(shape);
        partitions = IntStream.range(0, shape.partitions())
                .mapToObj(partition -> new Offsets(partition, shape.records()))
                .toList();
    }

    /** Produces until either limit, and returns how long that took. */
    Duration produce(Duration maxTime, long maxBytes) {
        var finish = new ProduceLane.Finish(maxTime, maxBytes / shape.replicas() / batchBytes);
        List<Offsets> targets = IntStream.range(0, shape.connections())
                .mapToObj(connection -> partitions.get(connection % partitions.size()))
                .toList();
        var producers = targets.stream()
                .map(target -> new ProduceLane(sink.topicId(), target, shape, finish, latenciesNs))
                .toList();
        Compilation compiled = Compilation.soFar();
        Duration brokerCpuBefore = sink.cpuTime();
        Duration generatorCpuBefore = Machine.threadCpuTime();
        produceTime = Generator.drive(producers, portsOf(targets), sink.tls());
        generatorCpu = Machine.threadCpuTime().minus(generatorCpuBefore);
        brokerCpu = sink.cpuTime().minus(brokerCpuBefore);
        compilerPercent = compiled.percentSince();
        return produceTime;
    }

    /** Reads back everything that was produced. */
    void fetchAll() {
        var fetchers = partitions.stream()
                .map(offsets -> new FetchLane(sink.topicId(), offsets.partition(), offsets.end()))
                .toList();
        fetchTime = Generator.drive(fetchers, portsOf(partitions), sink.tls());
    }

    private List<Integer> portsOf(List<Offsets> targets) {
        return targets.stream().map(target -> sink.port(target.partition())).toList();
    }

    /** Replicas included. */
    long writtenBytes() {
        return requests() * batchBytes * shape.replicas();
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

    /** Shows whether the generator was the limit, and whether the brokers were still warming up. */
    String cpuUse() {
        return String.format(
                Locale.ROOT,
                "%,d requests in %.2f s; CPU us/request: broker %s%s, generator %s",
                requests(),
                produceTime.toNanos() / 1e9,
                Report.number(brokerCpuUsPerRequest()),
                compilerPercent > 0 ? " (" + Math.round(compilerPercent) + "% compiling)" : "",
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
        sink.close();
    }
}
