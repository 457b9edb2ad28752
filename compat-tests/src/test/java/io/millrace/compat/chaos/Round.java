package io.millrace.compat.chaos;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.compat.chaos.fault.Fault;
import io.millrace.compat.chaos.fault.Fault.Needs;
import io.millrace.compat.chaos.fault.Nemesis;
import io.millrace.compat.chaos.fault.Timeline;
import io.millrace.compat.chaos.history.Anomaly;
import io.millrace.compat.chaos.history.Excuse;
import io.millrace.compat.chaos.history.History;
import io.millrace.compat.chaos.load.Operator;
import io.millrace.compat.chaos.load.Workload;
import io.millrace.compat.chaos.rig.BucketHost;
import io.millrace.compat.chaos.rig.ClassArchive;
import io.millrace.compat.chaos.rig.Rig;
import io.millrace.compat.chaos.rig.Waiting;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** A fresh cluster under load and faults, from one seed. */
final class Round {
    /** Upkeep that takes hours by default happens every few seconds, and no limit on time loses a record. */
    private static final Map<String, Object> SETTINGS = Map.ofEntries(
            Map.entry("auto.create.topics.enable", false),
            Map.entry("replica.lag.time.max.ms", 3_000),
            Map.entry("balancer.interval.ms", 3_000),
            Map.entry("leader.imbalance.check.interval.seconds", 5),
            Map.entry("log.scrub.interval.ms", 5_000),
            Map.entry("log.roll.ms", 8_000),
            Map.entry("log.retention.check.interval.ms", 1_000),
            Map.entry("log.cleaner.backoff.ms", 2_000),
            Map.entry("log.cleaner.min.cleanable.ratio", 0.1),
            Map.entry("log.segment.delete.delay.ms", 2_000),
            Map.entry("offsets.topic.num.partitions", 3),
            Map.entry("group.share.record.lock.duration.ms", 2_000),
            Map.entry("group.share.delivery.count.limit", 25),
            Map.entry("group.share.heartbeat.interval.ms", 1_000),
            Map.entry("transaction.state.log.num.partitions", 3),
            Map.entry("group.consumer.min.session.timeout.ms", 6_000),
            Map.entry("group.consumer.session.timeout.ms", 6_000),
            Map.entry("group.consumer.min.heartbeat.interval.ms", 1_000),
            Map.entry("group.consumer.heartbeat.interval.ms", 1_000));

    private final long seed;
    private final Random random;
    private final int brokers;
    private final List<Fault> kinds;
    private final History history = new History();
    private final Timeline timeline = new Timeline(history, System.out);

    Round(long seed, OptionalInt brokers, List<Fault> kinds) {
        this.seed = seed;
        // Random's first numbers are alike for neighbouring seeds.
        random = new Random(new SplittableRandom(seed).nextLong());
        int drawn = List.of(3, 4, 4, 5).get(random.nextInt(4));
        this.brokers = brokers.orElse(without(Needs.SPARE_BROKER, kinds).isEmpty() ? 4 : drawn);
        List<Fault> possible = this.brokers > 3 ? kinds : without(Needs.SPARE_BROKER, kinds);
        // Odd seeds keep every record on the brokers' disks, unless faults of the bucket were asked for by name.
        boolean asked = kinds.size()
                < Fault.values().length
                        - Stream.of(Fault.values()).filter(Fault::needsRoot).count();
        this.kinds = asked || seed % 2 == 0 ? possible : without(Needs.BUCKET, possible);
    }

    History history() {
        return history;
    }

    Timeline timeline() {
        return timeline;
    }

    void run(int faults, BooleanSupplier timeIsUp, ClassArchive classes) {
        timeline.note("seed %d: %d brokers, at %s".formatted(seed, brokers, Instant.now()));
        try (var rig = new Rig(brokers, SETTINGS, classes)) {
            if (kinds.stream().anyMatch(kind -> kind.needs() == Needs.BUCKET)) rig.startBucket();
            rig.machines().forEach(machine -> machine.broker().launch());
            var supervisor = Executors.newSingleThreadScheduledExecutor();
            var unused = supervisor.scheduleWithFixedDelay(
                    () -> rig.restartStopped(this::startFailed, this::brokerStopped), 500, 500, MILLISECONDS);
            var operator = new Operator(rig);
            try (var workload = new Workload(rig, operator, history, random)) {
                operator.awaitHealth();
                workload.start();

                timeline.note("every client makes progress");
                new Nemesis(rig, operator, workload, timeline, kinds, random)
                        .run(faults, () -> history.isAlarmed() || timeIsUp.getAsBoolean());
                workload.finish();
                timeline.note("every replica is read");
                rig.bucket().ifPresent(this::checkTiered);
            } catch (Waiting.Stuck stuck) {
                history.alarm(Anomaly.Kind.NO_PROGRESS, stuck.getMessage());
            } finally {
                supervisor.shutdown();
                Waiting.until(supervisor::isTerminated, "the supervisor has not finished");
            }
        }
    }

    private static List<Fault> without(Needs needs, List<Fault> kinds) {
        return kinds.stream().filter(kind -> kind.needs() != needs).toList();
    }

    /** Otherwise the round would pass without having tried remote storage. */
    private void checkTiered(BucketHost bucket) {
        Waiting.until(
                () -> bucket.server().keys("chaos/v1/data/").stream().anyMatch(key -> key.contains("/segments/")),
                "nothing was uploaded");
        timeline.note("the bucket has " + bucket.server().keys("chaos/v1/data/").size() + " objects");
    }

    private void startFailed(String how) {
        timeline.note(how);
        history.excuse(Excuse.FAILED_START, how);
    }

    private void brokerStopped(String how) {
        timeline.note(how);
        history.alarm(Anomaly.Kind.BROKER_STOPPED, how);
    }
}
