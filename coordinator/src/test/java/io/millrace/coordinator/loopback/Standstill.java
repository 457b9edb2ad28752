package io.millrace.coordinator.loopback;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.stream.Stream;

/**
 * Linux hands SIGSTOP to one thread, which stops the others when it next gets a processor. On a busy machine they go on
 * answering and writing long after {@code kill} has returned.
 */
public final class Standstill {
    private Standstill() {}

    /** Waits until no thread runs in a process that was sent SIGSTOP. Without {@code /proc} it returns at once. */
    public static void awaitOf(long pid) {
        await("every thread of process " + pid + " to stop")
                .pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollInterval(Duration.ofMillis(1))
                .atMost(Duration.ofMinutes(1))
                .until(() -> {
                    File[] threads = new File("/proc/" + pid + "/task").listFiles();
                    return threads == null || Stream.of(threads).allMatch(Standstill::isStoppedOrDead);
                });
    }

    private static boolean isStoppedOrDead(File thread) {
        try {
            // The state follows the thread's name, which is in parentheses and may hold any byte.
            String stat = Files.readString(thread.toPath().resolve("stat"), ISO_8859_1);
            return "TZX".indexOf(stat.charAt(stat.lastIndexOf(')') + 2)) >= 0;
        } catch (IOException ended) {
            return true;
        }
    }
}
