package io.millrace.compat.chaos.soak;

import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads a JVM's gauges from outside, after a full collection, which also makes Netty report the buffers that leaked. */
final class Probe {
    /** Native memory tracking counts every direct buffer, also those that Netty allocates past the JDK's own count. */
    static final String JVM_OPTIONS = "-XX:NativeMemoryTracking=summary -Dio.netty.leakDetection.level=paranoid"
            // Every buffer is tracked, but without a stack trace for each access.
            + " -Dio.netty.leakDetection.targetRecords=0";

    private final Path commands;

    Probe() throws IOException {
        commands = Files.writeString(
                Scratch.directory("probe").resolve("commands"), "GC.run\nGC.heap_info\nVM.native_memory summary\n");
    }

    Map<Gauge, Long> read(long pid) throws IOException {
        String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
        String jvm = ChildProcess.start(
                        "jcmd",
                        new ProcessBuilder(jcmd, "-J-XX:TieredStopAtLevel=1", "" + pid, "-f", commands.toString()))
                .awaitSuccess();
        Path process = Path.of("/proc", "" + pid);
        String status = Files.readString(process.resolve("status"));
        Map<Gauge, Long> gauges = new EnumMap<>(Gauge.class);
        gauges.put(Gauge.HEAP_KIB, number(jvm, "garbage-first heap .*?used (\\d+)K"));
        gauges.put(Gauge.DIRECT_KIB, number(jvm, "Other \\(reserved=\\d+KB, committed=(\\d+)KB"));
        gauges.put(Gauge.RSS_KIB, number(status, "VmRSS:\\s+(\\d+)"));
        gauges.put(Gauge.THREADS, number(status, "Threads:\\s+(\\d+)"));
        try (var files = Files.list(process.resolve("fd"))) {
            gauges.put(Gauge.FILES, files.count());
        }
        return gauges;
    }

    private static long number(String text, String pattern) {
        var found = Pattern.compile(pattern).matcher(text);
        if (!found.find()) throw new IllegalStateException("Nothing matches " + pattern + " in:\n" + text);
        return Long.parseLong(found.group(1));
    }
}
