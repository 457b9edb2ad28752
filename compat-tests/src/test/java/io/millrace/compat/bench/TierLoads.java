package io.millrace.compat.bench;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.S3Server;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Segments;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** Uploads a {@link Backlog} to remote storage, and replays it from there. */
record TierLoads(Stage stage, Cluster cluster) {
    private static final int SEGMENTS = 8;
    private static final Duration S3_LATENCY = Duration.ofMillis(50);
    private static final long EARLIEST_LOCAL = -4;
    private static final long LATEST_TIERED = -5;

    /** Both brokers keep their remote segments in a directory, on the disk that has their logs. */
    static void onFiles(Stage stage) {
        Path directory = Scratch.directory("bucket");
        Cluster.Builder builder = builder(stage);
        if (stage.contender().product() == Product.KAFKA) useLocalTieredStorage(builder, directory);
        else builder.set("remote.storage.url", "file://" + directory);
        try (Cluster cluster = builder.start();
                var producers = new SteadyProducers(cluster)) {
            var loads = new TierLoads(stage, cluster);
            stage.warmUpWith(() -> loads.uploadAndReplay(producers, (figure, value) -> {}));
            for (int i = 0; i < stage.plan().runs(); i++) loads.uploadAndReplay(producers, stage::note);
        } finally {
            Scratch.empty(directory);
        }
    }

    /** Both replays go through the relay, so that they differ only in its delay. */
    static void onS3(Stage stage) {
        try (var s3 = S3Server.start();
                var relay = new LatencyRelay(s3.port());
                Cluster cluster = builder(stage)
                        .configure(broker -> s3.serve(broker, "bench", relay.port()))
                        .start()) {
            new TierLoads(stage, cluster).replayWithLatency(relay);
        }
    }

    private void uploadAndReplay(SteadyProducers producers, BiConsumer<Figure, Double> note) {
        try (RunTopic topic = newTopic()) {
            Backlog backlog = fill(topic);
            double calmP99Ms = producers.p99MsFor(stage.plan().runTime());
            Machine.touchPages(stage.plan().runBytes());
            long startNs = System.nanoTime();
            CompletableFuture<Long> uploaded = Crew.start(() -> {
                upload(topic, backlog);
                return System.nanoTime();
            });
            double p99Ms = producers.p99MsWhile(dueNs -> !uploaded.isDone() || dueNs - uploaded.join() < 0);
            note.accept(Figure.TIER_CALM_P99, calmP99Ms);
            note.accept(Figure.TIER_UPLOAD_P99, p99Ms);
            note.accept(Figure.TIER_SLOWDOWN, p99Ms / calmP99Ms);
            note.accept(Figure.TIER_UPLOAD_RATE, stage.plan().runBytes() * 1e3 / (uploaded.join() - startNs));
            dropLocalCopy(topic, backlog);
            note.accept(Figure.TIER_REPLAY_RATE, backlog.replayAll());
        }
    }

    private void replayWithLatency(LatencyRelay relay) {
        try (RunTopic topic = newTopic()) {
            Backlog backlog = fill(topic);
            Duration cpuBefore = Machine.cpuTime(cluster);
            upload(topic, backlog);
            stage.note(
                    Figure.TIER_S3_UPLOAD_CPU,
                    Machine.cpuTime(cluster).minus(cpuBefore).toNanos()
                            / (double) stage.plan().runBytes());
            dropLocalCopy(topic, backlog);
            stage.warmUpWith(backlog::replayAll);
            for (int i = 0; i < stage.plan().runs(); i++) {
                relay.delayBy(Duration.ZERO);
                cpuBefore = Machine.cpuTime(cluster);
                double near = backlog.replayAll();
                stage.note(
                        Figure.TIER_S3_REPLAY_CPU,
                        Machine.cpuTime(cluster).minus(cpuBefore).toNanos()
                                / (double) stage.plan().runBytes());
                relay.delayBy(S3_LATENCY);
                double far = backlog.replayAll();
                stage.note(Figure.TIER_S3_RATE, near);
                stage.note(Figure.TIER_S3_FAR_RATE, far);
                stage.note(Figure.TIER_S3_KEPT, far / near);
            }
        }
    }

    /** The cache is smaller than the backlog, so that a second replay finds nothing in it. */
    private static Cluster.Builder builder(Stage stage) {
        Cluster.Builder builder = stage.promptlyDeleting(stage.ownCluster(1))
                .set("remote.log.storage.system.enable", true)
                .set("log.retention.check.interval.ms", 200);
        long cacheBytes = Math.max(8 << 20, Math.min(256 << 20, stage.plan().runBytes() / 4));
        return stage.contender().product() == Product.KAFKA
                ? builder
                : builder.set("remote.storage.cache.bytes", cacheBytes);
    }

    private static void useLocalTieredStorage(Cluster.Builder kafka, Path directory) {
        kafka.set(
                        "remote.log.storage.manager.class.name",
                        "org.apache.kafka.server.log.remote.storage.LocalTieredStorage")
                .set(
                        "remote.log.storage.manager.class.path",
                        Checkout.root().resolve("compat-tests/target/kafka-test-kit") + "/*")
                .set("rsm.config.dir", directory)
                .set("remote.log.metadata.manager.listener.name", "PLAINTEXT")
                .set("rlmm.config.remote.log.metadata.topic.replication.factor", 1)
                .set("rlmm.config.remote.log.metadata.topic.min.isr", 1)
                .set("rlmm.config.remote.log.metadata.topic.num.partitions", 1)
                .set("remote.log.manager.task.interval.ms", 200);
    }

    private RunTopic newTopic() {
        return new RunTopic(
                cluster,
                1,
                1,
                Map.of(
                        "retention.ms",
                        "-1",
                        "segment.bytes",
                        "" + Math.max(1 << 20, stage.plan().runBytes() / SEGMENTS)));
    }

    /** Rolled and synced, so that all of it can be uploaded and no write-back competes with that. */
    private Backlog fill(RunTopic topic) {
        var backlog = new Backlog(cluster.broker(1), topic.topic(), stage.plan().runBytes());
        alter(topic, "segment.ms", "1");
        try (var partition = new RawPartition(cluster.broker(1), topic.topic())) {
            eventually().until(() -> {
                partition.append(Batches.of("roll"));
                return Segments.of(cluster.broker(1), topic.topic().partition(0)).stream()
                        .anyMatch(file ->
                                Long.parseLong(file.getFileName().toString().replace(".log", ""))
                                        >= backlog.endOffset());
            });
        }
        Segments.of(cluster.broker(1), topic.topic().partition(0)).forEach(PageCache::flush);
        return backlog;
    }

    private void upload(RunTopic topic, Backlog backlog) {
        alter(topic, "remote.storage.enable", "true");
        awaitOffset(topic, LATEST_TIERED, backlog.endOffset() - 1);
    }

    private void dropLocalCopy(RunTopic topic, Backlog backlog) {
        alter(topic, "local.retention.ms", "1");
        awaitOffset(topic, EARLIEST_LOCAL, backlog.endOffset());
        eventually()
                .until(() -> cluster.broker(1)
                                .dataDir()
                                .resolve(topic.topic().partition(0).toString())
                                .toFile()
                                .list((folder, name) -> name.endsWith(".deleted"))
                                .length
                        == 0);
    }

    private void awaitOffset(RunTopic topic, long query, long atLeast) {
        try (var partition = new RawPartition(cluster.broker(1), topic.topic())) {
            eventually().until(() -> partition.listOffsets(query).offset() >= atLeast);
        }
    }

    private void alter(RunTopic topic, String name, String value) {
        var change = new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
        get(cluster.clients()
                .admin()
                .incrementalAlterConfigs(Map.of(
                        new ConfigResource(
                                ConfigResource.Type.TOPIC, topic.topic().name()),
                        List.of(change)))
                .all());
    }
}
