package io.millrace.server.broker;

import io.millrace.coordinator.loop.ExecutorLoop;
import io.millrace.coordinator.loop.Loop;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.def.Setting;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** Makes a broker's threads, other than the event loops, and ends them. None is ever interrupted: that closes files. */
final class BrokerThreads implements AutoCloseable {
    private static final long IDLE_SECONDS = 30;
    private static final long CLOSE_SECONDS = 10;

    private final Consumer<Throwable> onFailure;
    private final List<ThreadPoolExecutor> abandoned = new CopyOnWriteArrayList<>();
    private final List<ExecutorService> executors = new CopyOnWriteArrayList<>();

    BrokerThreads(Consumer<Throwable> onFailure) {
        this.onFailure = onFailure;
    }

    Loop loop(String name) {
        var executor = new ScheduledThreadPoolExecutor(1, named(name));
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        executors.add(executor);
        return new ExecutorLoop(executor, onFailure);
    }

    /** Its threads end when idle. Its queue is bounded by the requests that connections may have in flight. */
    Executor pool(String name, int maxThreads) {
        ThreadPoolExecutor executor = newPool(name, maxThreads);
        executors.add(executor);
        return executor;
    }

    /** A pool whose work is dropped at the end and not waited for, since a bucket may take minutes to answer. */
    Executor abandonedPool(String name, Setting<Integer> size, DynamicConfig settings) {
        ThreadPoolExecutor executor = newPool(name, settings.current().get(size));
        // The queue is unbounded, so the core size alone limits the threads.
        executor.setMaximumPoolSize(Integer.MAX_VALUE);
        settings.register(next -> () -> executor.setCorePoolSize(next.get(size)), size);
        abandoned.add(executor);
        return executor;
    }

    private ThreadPoolExecutor newPool(String name, int maxThreads) {
        var executor = new ThreadPoolExecutor(
                maxThreads,
                maxThreads,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                named(name),
                new ThreadPoolExecutor.DiscardPolicy());
        executor.allowCoreThreadTimeOut(true);
        return executor;
    }

    /** Lets what is already due finish. */
    @Override
    public void close() {
        for (ThreadPoolExecutor executor : abandoned) {
            executor.shutdown();
            executor.getQueue().clear();
        }
        executors.forEach(ExecutorService::shutdown);
        try {
            for (ExecutorService executor : executors) executor.awaitTermination(CLOSE_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private ThreadFactory named(String name) {
        var count = new AtomicInteger();
        return task -> {
            var thread = new Thread(task, name + "-" + count.incrementAndGet());
            thread.setDaemon(true);
            thread.setUncaughtExceptionHandler((failed, failure) -> onFailure.accept(failure));
            return thread;
        };
    }
}
