package io.millrace.compat.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The CPU time so far of the JVMs that the benchmark has started, and their JIT compilers' part of it. Only Linux tells that part. */
record Compilation(Duration compilers, Duration total) {
    static Compilation soFar() {
        List<ProcessHandle> jvms = ProcessHandle.current()
                .descendants()
                .filter(process -> process.info().command().orElse("").endsWith("/java"))
                .toList();
        return new Compilation(
                Duration.ofNanos(
                        jvms.stream().mapToLong(Compilation::compilersNs).sum()),
                jvms.stream()
                        .flatMap(jvm -> jvm.info().totalCpuDuration().stream())
                        .reduce(Duration.ZERO, Duration::plus));
    }

    /** NaN if no JVM has run since. */
    double percentSince() {
        Compilation now = soFar();
        return 100.0
                * now.compilers.minus(compilers).toNanos()
                / now.total.minus(total).toNanos();
    }

    private static long compilersNs(ProcessHandle jvm) {
        try (var threads = Files.list(Path.of("/proc", Long.toString(jvm.pid()), "task"))) {
            return threads.mapToLong(Compilation::compilerNs).sum();
        } catch (IOException notLinux) {
            return 0;
        }
    }

    private static long compilerNs(Path thread) {
        try {
            if (!Files.readString(thread.resolve("comm")).contains("CompilerThre")) return 0;
            String schedule = Files.readString(thread.resolve("schedstat"));
            return Long.parseLong(schedule.substring(0, schedule.indexOf(' ')));
        } catch (IOException threadEnded) {
            return 0;
        }
    }
}
