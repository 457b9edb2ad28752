package io.millrace.compat.bench;

import static java.util.stream.Collectors.toMap;

import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** Copies the same topics of one Kafka broker with a link and with MirrorMaker 2, in turn, each into its own Millrace. */
record LinkCopy(Stage stage, Cluster source, Cluster linked, Cluster mirrored) {
    /** As many as MirrorMaker has tasks. */
    private static final int PARTITIONS = 8;

    private static final int SMALL_COPY_DIVISOR = 4;
    private static final Map<String, ?> HOLDING = Map.of("transactional.id", "hold", "transaction.timeout.ms", 600_000);

    private record Rates(double mirrorMaker, double link) {}

    @SuppressWarnings("try") // MirrorMaker only has to be running.
    static void measure(Stage stage) {
        Cluster.Builder millrace = stage.promptlyDeleting(stage.ownCluster(1));
        try (Cluster source = startKafka();
                Cluster linked = millrace.start();
                Cluster mirrored = millrace.start();
                ChildProcess mirrorMaker = MirrorMaker.start(source, mirrored)) {
            new LinkCopy(stage, source, linked, mirrored).measure();
        }
    }

    /** Without automatic creation, or MirrorMaker's consumers would bring each deleted topic back. */
    private static Cluster startKafka() {
        return Stage.promptlyDeleting(Contender.KAFKA, Contender.KAFKA.cluster(1))
                .set("auto.create.topics.enable", false)
                .set("transaction.state.log.num.partitions", 1)
                .start();
    }

    private void measure() {
        long bytes = stage.plan().runBytes() / 2;
        copy(bytes / SMALL_COPY_DIVISOR);
        double smallMegabytes = Machine.peakResidentMegabytes(linked.broker(1));
        stage.warmUpWith(() -> copy(bytes));
        for (int i = 0; i < stage.plan().runs(); i++) {
            Rates rates = copy(bytes);
            stage.note(Figure.LINK_RATE, rates.link);
            stage.note(Figure.LINK_MIRROR_MAKER_RATE, rates.mirrorMaker);
            stage.note(Figure.LINK_SPEEDUP, rates.link / rates.mirrorMaker);
        }
        double largeMegabytes = Machine.peakResidentMegabytes(linked.broker(1));
        stage.note(Figure.LINK_SMALL_MEMORY, smallMegabytes);
        stage.note(Figure.LINK_LARGE_MEMORY, largeMegabytes);
        stage.note(Figure.LINK_MEMORY_GROWTH, largeMegabytes / smallMegabytes);
    }

    private Rates copy(long bytes) {
        Topic topic;
        Rates rates;
        try (var original = new RunTopic(source, PARTITIONS, 1, Map.of())) {
            topic = original.topic();
            rates = new Rates(fillAndMirror(topic, bytes), link(topic, bytes));
        }
        // Not before the original is gone, or MirrorMaker would create it again.
        RunTopic.delete(mirrored, topic);
        return rates;
    }

    /** An open transaction keeps MirrorMaker's running tasks from the records until all have been written. */
    private double fillAndMirror(Topic topic, long bytes) {
        source.clients().fill(topic, PARTITIONS);
        new Arrival(mirrored.broker(1), topic, source.clients().endOffsets(topic)).await();
        try (var hold = new Feed(source, topic, HOLDING)) {
            hold.producer().initTransactions();
            hold.producer().beginTransaction();
            for (int partition = 0; partition < PARTITIONS; partition++) hold.send(partition, null, () -> {});
            hold.flush();
            fill(topic, bytes);
            // MirrorMaker leaves out the aborted record.
            Map<TopicPartition, Long> ends = source.clients().endOffsets(topic).entrySet().stream()
                    .collect(toMap(Map.Entry::getKey, end -> end.getValue() - 1));
            Machine.touchPages(bytes);
            hold.producer().abortTransaction();
            return new Arrival(mirrored.broker(1), topic, ends).megabytesPerSecond();
        }
    }

    /** Syncs too, so that no copy competes with the writing back of the source's pages. */
    private void fill(Topic topic, long bytes) {
        try (var feed = new Feed(source, topic, Map.of())) {
            for (long record = 0; record < bytes / Events.BYTES; record++)
                feed.send((int) (record % PARTITIONS), null, () -> {});
            feed.flush();
        }
        topic.partitions()
                .forEach(partition -> Segments.of(source.broker(1), partition).forEach(PageCache::flush));
    }

    private double link(Topic topic, long bytes) {
        var arrival = new Arrival(linked.broker(1), topic, source.clients().endOffsets(topic));
        Machine.touchPages(bytes);
        // The copy may begin before the reply comes.
        var link = Crew.start(() -> HttpLink.create(source, linked));
        double rate = arrival.megabytesPerSecond();
        link.join().delete();
        RunTopic.delete(linked, topic);
        return rate;
    }
}
