package io.millrace.compat.bench;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** What the operating system knows of the brokers. */
final class Machine {
    /** For this long after a start or a load, the compiler, the collector and the copy of the metadata are still catching up. */
    private static final Duration SETTLING = Duration.ofSeconds(20);

    private static final Duration IDLING = Duration.ofSeconds(15);

    private Machine() {}

    /**
     * Writes and deletes a file. A virtual machine's first touch of each page is slow, and its host may take back
     * pages that have been free for some seconds.
     */
    static void touchPages(long bytes) {
        Path path = Scratch.directory("pages").resolve("filler");
        ByteBuffer block = ByteBuffer.allocateDirect(1024 * 1024);
        try (var file = FileChannel.open(path, CREATE_NEW, WRITE, DELETE_ON_CLOSE)) {
            for (long written = 0; written < bytes; ) {
                written += file.write(block.clear());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** User and system time of every broker so far, with its collector and compiler. */
    static Duration cpuTime(Cluster cluster) {
        return cluster.brokers().stream()
                .map(broker -> ProcessHandle.of(broker.process().pid())
                        .flatMap(process -> process.info().totalCpuDuration())
                        .orElseThrow(() -> new IllegalStateException(broker + " has exited")))
                .reduce(Duration.ZERO, Duration::plus);
    }

    /** Lets the brokers settle, and then measures what they use with no client. */
    static double idlePercentOfCore(Cluster cluster) {
        pause(SETTLING);
        Duration before = cpuTime(cluster);
        pause(IDLING);
        return 100.0 * cpuTime(cluster).minus(before).toNanos() / IDLING.toNanos();
    }

    static Duration threadCpuTime() {
        return Duration.ofNanos(ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime());
    }

    static double residentMegabytes(Broker broker) {
        var ps = new ProcessBuilder(
                "ps", "-o", "rss=", "-p", Long.toString(broker.process().pid()));
        long kibibytes =
                Long.parseLong(ChildProcess.start("ps", ps).awaitSuccess().strip());
        return kibibytes * 1024 / 1e6;
    }

    /** The most that the broker's present process has had resident. Linux only. */
    static double peakResidentMegabytes(Broker broker) {
        try (var status =
                Files.lines(Path.of("/proc", Long.toString(broker.process().pid()), "status"))) {
            String line = status.filter(field -> field.startsWith("VmHWM:"))
                    .findFirst()
                    .orElseThrow();
            return Long.parseLong(line.replaceAll("\\D", "")) * 1024 / 1e6;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Throws {@link UncheckedIOException} if a folder goes while it is being listed. */
    static boolean holdsFilesOf(Cluster cluster, Topic topic) throws IOException {
        for (Broker broker : cluster.brokers()) {
            try (var files = Files.walk(broker.dataDir())) {
                if (files.anyMatch(file -> file.toString().contains(topic.name() + "-"))) return true;
            }
        }
        return false;
    }

    static void pause(Duration time) {
        try {
            Thread.sleep(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
