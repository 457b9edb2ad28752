package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofNanos;

import com.google.errorprone.annotations.FormatMethod;
import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.store.simulated.SimulatedStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Brokers, their network and their store in one thread. All that happens follows from the seed. */
final class Cluster {
    private static final Duration POLL_PERIOD = ofMillis(20);
    /** Some twenty times what the longest runs take. */
    private static final long MAX_STEPS = 3_000_000;
    /** Logs are checkpointed when half a minute old, which on an honest clock a short run would hardly see. */
    private static final int LOG_CLOCK_SPEED = 8;

    private record Note(long timeNs, String format, List<Object> arguments) {
        @Override
        public String toString() {
            return timeNs / 1_000_000 + " ms " + format.formatted(arguments.toArray());
        }
    }

    final SimulatedTime time = new SimulatedTime();
    final Random random;
    final Profile profile;
    final SimulatedStore store;
    final Network network;
    final Tally tally = new Tally();
    final SimulatedBucket bucket = new SimulatedBucket(this);
    final Ledger ledger = new Ledger(this);
    final SimulatedSource source = new SimulatedSource(this);
    final List<Machine> machines;

    private final List<Note> timeline = new ArrayList<>();
    private boolean stormy;
    private long fingerprint;

    Cluster(Random random, Profile profile) {
        this.random = random;
        this.profile = profile;
        store = new SimulatedStore(time, random.nextLong());
        network = new Network(time, new Random(random.nextLong()), profile.brokers());
        machines = IntStream.rangeClosed(1, profile.brokers())
                .mapToObj(nodeId -> new Machine(this, nodeId))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    /** Whether faults still strike. */
    boolean isStormy() {
        return stormy;
    }

    void setStormy(boolean stormy) {
        this.stormy = stormy;
    }

    long logClockMs() {
        return time.nowEpochMs() + (LOG_CLOCK_SPEED - 1) * time.nowNs() / 1_000_000;
    }

    Machine machine(int nodeId) {
        return machines.get(nodeId - 1);
    }

    List<BrokerProcess> processes() {
        List<BrokerProcess> running = new ArrayList<>();
        machines.forEach(machine -> machine.process().ifPresent(running::add));
        return running;
    }

    <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    /** Spread evenly over the orders of magnitude, since races need short times and timeouts long ones. */
    Duration anyTime(long minMs, long maxMs) {
        return ofNanos((long) (1e6 * minMs * StrictMath.pow((double) maxMs / minMs, random.nextDouble())));
    }

    void run(Duration duration) {
        time.advance(duration, this::afterStep);
    }

    /** Returns whether the condition came true in time. */
    boolean runUntil(BooleanSupplier condition, Duration limit) {
        return runUntil(condition, limit, POLL_PERIOD);
    }

    boolean runUntil(BooleanSupplier condition, Duration limit, Duration pollPeriod) {
        long deadlineNs = time.nowNs() + limit.toNanos();
        for (long checkedAtStep = -1; time.nowNs() < deadlineNs; run(pollPeriod)) {
            if (checkedAtStep != steps() && condition.getAsBoolean()) return true;
            checkedAtStep = steps();
        }
        return false;
    }

    /** Runs {@code story}, and adds the timeline to whatever goes wrong in it. */
    void narrate(String title, Runnable story) {
        try {
            story.run();
        } catch (RuntimeException | AssertionError failure) {
            note("%s", failure.getMessage());
            throw new AssertionError(
                    title + ": " + failure.getMessage() + "\n" + profile + "\n"
                            + timeline.stream().map(Note::toString).collect(Collectors.joining("\n")),
                    failure);
        }
    }

    @FormatMethod
    void note(String format, Object... arguments) {
        timeline.add(new Note(time.nowNs(), format, Arrays.asList(arguments)));
    }

    /** Differs between two runs if any step came at another time. */
    long fingerprint() {
        return fingerprint;
    }

    private long steps() {
        return tally.get(Tally.Count.STEPS);
    }

    private void afterStep() {
        tally.add(Tally.Count.STEPS);
        if (steps() > MAX_STEPS) throw new Violation("The cluster spins");
        fingerprint = 31 * fingerprint + time.nowNs();
        ledger.afterStep();
    }
}
