package io.millrace.coordinator.scale;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.BrokerRegistration.Intent;
import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.store.etcd.EtcdSettings;
import io.millrace.coordinator.store.etcd.EtcdStore;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/** The simulated brokers: each is a real lease and a real registration, with no process behind it. */
final class Crowd implements AutoCloseable {
    private static final Duration LEASE = Duration.ofDays(1);
    private static final int CALLS_AT_ONCE = 50;
    private static final int RETRIES = 20;

    private final Size size;
    private final EtcdStore store;
    private final Map<Integer, Incarnation> incarnations = new HashMap<>();

    Crowd(EtcdSettings etcd, Size size) throws IOException {
        this.size = size;
        this.store = EtcdStore.connect(etcd);
    }

    /** The one that runs, or else the next. No run vouches for the next, as after a crash. */
    Incarnation incarnation(int nodeId) {
        return incarnations.computeIfAbsent(
                nodeId,
                unused -> new Incarnation(
                        nodeId,
                        UUID.randomUUID(),
                        null,
                        List.of(new UUID(0, nodeId)),
                        List.of(new Endpoint("PLAINTEXT", "broker-" + nodeId + ".invalid", 9092)),
                        "rack-" + size.rackOf(nodeId)));
    }

    void start(List<Integer> nodeIds, MetadataImage image) {
        forEach(nodeIds, nodeId -> {
            Incarnation broker = incarnation(nodeId);
            return untilAnswered(() -> store.grantLease(LEASE))
                    .thenCompose(leaseId -> commit(new MetadataUpdate(image)
                            .register(broker, Intent.SERVING, leaseId)
                            .putSupportedFeatures(broker, FeatureLevels.SUPPORTED)));
        });
    }

    /** Revokes their leases, as the peers of a crashed broker do. */
    void crash(List<Integer> nodeIds, MetadataImage image) {
        nodeIds.forEach(incarnations::remove);
        forEach(nodeIds, nodeId -> {
            long leaseId = image.brokers().registration(nodeId).orElseThrow().leaseId();
            return untilAnswered(() -> store.revokeLease(leaseId));
        });
    }

    void makeController(int nodeId, MetadataImage image) {
        commit(new MetadataUpdate(image)
                        .claimController(image.brokers().registration(nodeId).orElseThrow()))
                .join();
    }

    @Override
    public void close() {
        store.close();
    }

    /** A rejection means that an earlier copy landed. Callers wait for the image to show it. */
    private CompletableFuture<Void> commit(MetadataUpdate update) {
        return untilAnswered(() -> store.commit(update.transaction())).thenAccept(outcome -> {});
    }

    /** On a busy machine a call can pass its deadline. */
    private static <T> CompletableFuture<T> untilAnswered(Supplier<CompletableFuture<T>> call) {
        CompletableFuture<T> reply = call.get();
        for (int retry = 0; retry < RETRIES; retry++) reply = reply.exceptionallyCompose(failure -> call.get());
        return reply;
    }

    private static void forEach(List<Integer> nodeIds, Function<Integer, CompletableFuture<Void>> call) {
        for (int from = 0; from < nodeIds.size(); from += CALLS_AT_ONCE) {
            List<Integer> some = nodeIds.subList(from, Math.min(from + CALLS_AT_ONCE, nodeIds.size()));
            some.stream().map(call).toList().forEach(CompletableFuture::join);
        }
    }
}
