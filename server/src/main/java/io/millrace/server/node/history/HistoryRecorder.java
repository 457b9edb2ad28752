package io.millrace.server.node.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.GroupAdmin;
import io.millrace.server.client.peer.BrokerCall;
import io.millrace.server.client.peer.BrokerCallHandlers;
import io.millrace.server.common.Futures;
import io.millrace.server.replica.Replicas;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * Keeps a {@link ClusterHistory} filled. Each period the controller asks every broker for its activity, and sends them all the
 * sum. A broker that starts copies the past from another, so the history lasts as long as one broker does. Events need no
 * messages, since every broker sees the metadata change. Owned by the client's loop.
 */
public final class HistoryRecorder {
    private static final Duration REPORT_TIMEOUT = Duration.ofSeconds(4);
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final ClusterClient client;
    private final MetadataManager metadata;
    private final ActivityMeter meter;
    private final ClusterHistory history;
    private final long startMs;

    public HistoryRecorder(ClusterClient client, MetadataManager metadata, Replicas replicas, ClusterHistory history) {
        this.client = client;
        this.metadata = metadata;
        this.meter = new ActivityMeter(client, replicas);
        this.history = history;
        this.startMs = client.loop().nowEpochMs();
    }

    public void start(BrokerCallHandlers calls) {
        Loop loop = client.loop();
        metadata.subscribe(delta -> loop.execute(
                () -> EventFinder.eventsOf(delta, loop.nowEpochMs()).forEach(history::add)));
        calls.serve(
                BrokerCall.REPORT_ACTIVITY,
                loop,
                nothing -> meter.measure()
                        .thenApply(activity -> activity.write(new FieldWriter(FieldEncoding.FLEXIBLE))
                                .finish()));
        calls.serve(BrokerCall.STORE_SAMPLE, loop, sample -> {
            history.add(HistorySample.decode(sample));
            return completedFuture(NOTHING);
        });
        calls.serve(BrokerCall.COPY_HISTORY, loop, nothing -> completedFuture(history.encode()));
        loop.execute(() -> copyFrom(othersOldestFirst().iterator()));
        loop.repeat(ClusterHistory.PERIOD, this::collect);
    }

    private void copyFrom(Iterator<Integer> brokers) {
        if (!brokers.hasNext()) return;
        client.loop().await(client.call(brokers.next(), BrokerCall.COPY_HISTORY, NOTHING), (copy, failure) -> {
            if (failure == null && copy.isPresent()) history.fillIn(copy.get(), startMs);
            else copyFrom(brokers);
        });
    }

    private void collect() {
        if (client.image().controllerId().orElse(-1) != client.nodeId()) return;
        long timeMs = client.loop().nowEpochMs();
        List<Integer> others = othersOldestFirst();
        var reports = Stream.concat(
                        Stream.of(meter.measure().thenApply(Optional::of)),
                        others.stream().map(this::reportOf))
                .map(report -> client.orElseAfter(REPORT_TIMEOUT, report, Optional.<Activity>empty()))
                .toList();
        // No broker reports the groups that have no coordinator.
        boolean coversAllGroups = GroupAdmin.allHaveCoordinators(client.image());
        var sample = Futures.all(reports)
                .thenApply(Activity::sum)
                .thenApply(sum -> coversAllGroups ? sum : sum.withoutTotalLag())
                .thenCombine(health(), (sum, health) -> new HistorySample(timeMs, health, sum));
        client.loop().await(sample, (complete, failure) -> {
            if (failure != null) throw new IllegalStateException(failure);
            history.add(complete);
            ByteBuffer encoded = complete.encode();
            // A broker that misses one has a gap.
            others.forEach(nodeId ->
                    client.loop().await(client.call(nodeId, BrokerCall.STORE_SAMPLE, encoded), (stored, lost) -> {}));
        });
    }

    private CompletableFuture<Optional<Activity>> reportOf(int nodeId) {
        return client.call(nodeId, BrokerCall.REPORT_ACTIVITY, NOTHING)
                .thenApply(report ->
                        report.map(content -> Activity.read(new FieldReader(FieldEncoding.FLEXIBLE, content))));
    }

    /** While the store takes no writes, no new fault reaches the image. */
    private CompletableFuture<Optional<HistorySample.Health>> health() {
        var known = metadata.storeHealth()
                .thenApplyAsync(
                        store -> Optional.of(client.image())
                                .filter(image -> !store.isFailing())
                                .map(HistorySample.Health::of),
                        client.loop());
        return client.orElseAfter(REPORT_TIMEOUT, known, Optional.empty());
    }

    private List<Integer> othersOldestFirst() {
        return client.image().brokers().reachable().stream()
                .sorted(Comparator.comparingLong(BrokerRegistration::epoch))
                .map(BrokerRegistration::nodeId)
                .filter(nodeId -> nodeId != client.nodeId())
                .toList();
    }
}
