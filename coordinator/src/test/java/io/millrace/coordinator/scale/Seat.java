package io.millrace.coordinator.scale;

import static java.util.concurrent.Executors.newSingleThreadExecutor;
import static java.util.concurrent.Executors.newSingleThreadScheduledExecutor;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.millrace.coordinator.balance.Balancer;
import io.millrace.coordinator.balance.BalancerSettings;
import io.millrace.coordinator.controller.Controller;
import io.millrace.coordinator.controller.ThreeCopiesPolicy;
import io.millrace.coordinator.loop.ExecutorLoop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.store.etcd.EtcdSettings;
import io.millrace.coordinator.store.etcd.EtcdStore;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.awaitility.Awaitility;

/** A broker's real etcd client, image, controller and balancer, on threads as a broker has them. It holds no logs. */
final class Seat implements AutoCloseable {
    static final int PATIENCE_MINUTES = 30;

    /** Running totals. */
    record Work(long threadCpuNs, long reviewed, long records, long revision) {}

    private final ScheduledExecutorService thread = newSingleThreadScheduledExecutor();
    private final ExecutorService planner = newSingleThreadExecutor();
    private final CompletableFuture<Void> failed = new CompletableFuture<>();
    private final ExecutorLoop loop = new ExecutorLoop(thread, failed::completeExceptionally);

    private final EtcdStore store;
    private final MetadataManager metadata;
    private final Controller controller;
    private long records;

    Seat(EtcdSettings etcd, Incarnation self, Size size) throws IOException {
        var policy = new ThreeCopiesPolicy();
        var balancing = new BalancerSettings(true, size.balancerInterval(), 16, true, Duration.ZERO);
        store = EtcdStore.connect(etcd);
        metadata = new MetadataManager(store, loop);
        controller = new Controller(self, metadata, policy, loop);
        metadata.subscribe(controller::onImage);
        metadata.subscribe(delta -> records += delta.partitions().size());
        new Balancer(self, metadata, controller::isIdle, policy, balancing, loop, planner).start();
    }

    /** Returns once the whole store is in the image. */
    void load() {
        metadata.start();
        await(image -> image != MetadataImage.EMPTY);
    }

    MetadataImage image() {
        return metadata.image();
    }

    Work work() {
        return onLoop(() -> new Work(threadCpuNs(), controller.partitionsReviewed(), records, image().revision()));
    }

    void await(Predicate<MetadataImage> condition) {
        Awaitility.await()
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(5))
                .atMost(PATIENCE_MINUTES, MINUTES)
                .until(() -> onLoop(() -> condition.test(image())));
    }

    /** Waits also until the controller has done all that such an image asks of it. */
    void awaitIdle(Predicate<MetadataImage> condition) {
        await(image -> controller.isIdle() && condition.test(image));
    }

    /** Makes other brokers' writes, as one round decided from the present image. */
    void write(Consumer<WriteRound> plan) {
        var round = new WriteRound(image(), UnaryOperator.identity());
        var settled = new CompletableFuture<Void>();
        plan.accept(round);
        loop.execute(() -> round.settle(metadata, () -> settled.complete(null)));
        result(settled);
    }

    /** What the whole JVM holds on to, at a moment when no plan is being made. One collection may leave garbage. */
    long liveHeapBytes() {
        return result(CompletableFuture.supplyAsync(
                () -> LongStream.generate(Seat::heapBytesAfterCollection)
                        .limit(4)
                        .min()
                        .orElseThrow(),
                planner));
    }

    private static long heapBytesAfterCollection() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }

    @Override
    public void close() {
        store.close();
        thread.shutdownNow();
        planner.shutdownNow();
    }

    private <T> T onLoop(Supplier<T> task) {
        return result(CompletableFuture.supplyAsync(task, loop));
    }

    private <T> T result(CompletableFuture<T> future) {
        CompletableFuture.anyOf(failed, future)
                .orTimeout(PATIENCE_MINUTES, MINUTES)
                .join();
        return future.join();
    }

    static long threadCpuNs() {
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
    }
}
