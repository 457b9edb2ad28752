package io.millrace.server.node.history;

import static java.util.stream.Collectors.toCollection;

import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** This broker's copy of the history. Thread-safe. */
public final class ClusterHistory {
    public static final Duration PERIOD = Duration.ofSeconds(5);

    private static final Duration SPAN = Duration.ofHours(1);
    private static final int MAX_SAMPLES = (int) SPAN.dividedBy(PERIOD);
    /** A sample is the present state until two more are overdue. */
    private static final Duration CURRENT_FOR = PERIOD.multipliedBy(3);

    private static final int MAX_BROKER_EVENTS = 200;
    private static final int MAX_PARTITION_EVENTS = 2000;

    private final Loop clock;
    /** Encoded, in which form they take a third of the memory. By time. */
    private final NavigableMap<Long, byte[]> samples = new TreeMap<>();
    // Apart, so that the elections which follow a crash do not push the crash out. Oldest first.
    private final Deque<ClusterEvent> brokerEvents = new ArrayDeque<>();
    private final Deque<ClusterEvent> partitionEvents = new ArrayDeque<>();

    private HistorySample latest = HistorySample.unknown(0);
    private long latestNs;

    public ClusterHistory(Loop clock) {
        this.clock = clock;
    }

    /** The last period, with every topic and the busiest partitions. Nothing in it is known if no sample has come lately. */
    public synchronized HistorySample current() {
        return clock.nowNs() - latestNs < CURRENT_FOR.toNanos() ? latest : HistorySample.unknown(clock.nowEpochMs());
    }

    /** Those of the last hour that are later than {@code afterMs}, oldest first. */
    public synchronized Stream<HistorySample> samples(long afterMs) {
        long fromMs = Math.max(afterMs, clock.nowEpochMs() - SPAN.toMillis());
        return List.copyOf(samples.tailMap(fromMs, false).values()).stream()
                .map(ByteBuffer::wrap)
                .map(HistorySample::decode);
    }

    /** Newest first. */
    public synchronized List<ClusterEvent> events() {
        List<ClusterEvent> events = oldestFirst();
        Collections.reverse(events);
        return events;
    }

    synchronized void add(HistorySample sample) {
        latest = sample;
        latestNs = clock.nowNs();
        keep(sample.timeMs(), OpaqueBytes.copyOf(sample.abridged().encode()).bytes());
    }

    synchronized void add(ClusterEvent event) {
        (event.topic() == null ? brokerEvents : partitionEvents).add(event);
        if (brokerEvents.size() > MAX_BROKER_EVENTS) brokerEvents.remove();
        if (partitionEvents.size() > MAX_PARTITION_EVENTS) partitionEvents.remove();
    }

    synchronized ByteBuffer encode() {
        return new FieldWriter(FieldEncoding.FLEXIBLE)
                .array(
                        samples.entrySet(),
                        (out, sample) -> out.int64(sample.getKey()).bytes(sample.getValue()))
                .array(oldestFirst(), (out, event) -> event.write(out))
                .finish();
    }

    /** Takes in another broker's samples, and its events from before this broker began to note its own. */
    synchronized void fillIn(ByteBuffer others, long ownSinceMs) {
        var in = new FieldReader(FieldEncoding.FLEXIBLE, others);
        in.array(sample -> Map.entry(sample.int64(), sample.bytes()))
                .forEach(sample -> keep(sample.getKey(), sample.getValue()));
        List<ClusterEvent> own = oldestFirst();
        brokerEvents.clear();
        partitionEvents.clear();
        in.array(ClusterEvent::read).stream()
                .filter(event -> event.timeMs() < ownSinceMs)
                .forEach(this::add);
        own.forEach(this::add);
    }

    private void keep(long timeMs, byte[] sample) {
        samples.put(timeMs, sample);
        if (samples.size() > MAX_SAMPLES) samples.pollFirstEntry();
    }

    private List<ClusterEvent> oldestFirst() {
        return Stream.concat(brokerEvents.stream(), partitionEvents.stream())
                .sorted(Comparator.comparingLong(ClusterEvent::timeMs))
                .collect(toCollection(ArrayList::new));
    }
}
