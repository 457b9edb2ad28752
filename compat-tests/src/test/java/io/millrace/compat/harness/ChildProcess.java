package io.millrace.compat.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.coordinator.loopback.Standstill;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A process whose output goes to files and which cannot outlive this JVM. */
public final class ChildProcess implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final AtomicInteger SERIAL = new AtomicInteger();
    private static final List<ChildProcess> STARTED = new CopyOnWriteArrayList<>();

    private final String name;
    private final Path stdout;
    private final Path stderr;
    private final Process process;

    private ChildProcess(String name, ProcessBuilder builder) throws IOException {
        this.name = name;
        Path logs = Files.createDirectories(Checkout.processLogs()
                .resolve(Long.toString(ProcessHandle.current().pid())));
        String stem = "%03d-%s".formatted(SERIAL.incrementAndGet(), name);
        stdout = logs.resolve(stem + ".out");
        stderr = logs.resolve(stem + ".err");
        process = builder.redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile())
                .start();
        var undertaker = new Undertaker("kill -9 \"$1\"", process.pid());
        var unused = process.onExit().thenRun(undertaker::dismiss);
        process.getOutputStream().close();
    }

    /** Starts a process. Its standard input is empty unless {@code builder} redirects it. */
    public static ChildProcess start(String name, ProcessBuilder builder) {
        try {
            var child = new ChildProcess(name, builder);
            STARTED.add(child);
            return child;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static List<ChildProcess> started() {
        return List.copyOf(STARTED);
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public String stdout() {
        return read(stdout);
    }

    /** Standard output, then standard error. */
    public String output() {
        return read(stdout) + read(stderr);
    }

    /** Waits for the process to end by itself and returns its exit status. */
    public int awaitExit() {
        try {
            if (!process.waitFor(PATIENCE.toMillis(), MILLISECONDS)) {
                process.destroyForcibly();
                throw new AssertionError(name + " did not end within " + PATIENCE + "\n" + tail());
            }
            return process.exitValue();
        } catch (InterruptedException e) {
            process.destroyForcibly();
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    /** Waits for exit status 0 and returns the standard output. */
    public String awaitSuccess() {
        int status = awaitExit();
        if (status != 0) {
            throw new AssertionError(name + " ended with status " + status + "\n" + tail());
        }
        return stdout();
    }

    /** Sends SIGTERM and returns the exit status. */
    public int terminate() {
        process.destroy();
        return awaitExit();
    }

    /** Sends SIGKILL and waits until the process is gone. */
    public void kill() {
        process.destroyForcibly();
        awaitExit();
    }

    /** Sends SIGSTOP and waits until the process stands still. */
    public void freeze() {
        signal("STOP");
        Standstill.awaitOf(pid());
    }

    public void thaw() {
        signal("CONT");
    }

    /** Sends the signal that {@code kill} knows by this name, such as {@code TERM}. */
    public void signal(String signal) {
        start("signal", new ProcessBuilder("sh", "-c", "kill -" + signal + " " + pid()))
                .awaitSuccess();
    }

    @Override
    public void close() {
        kill();
    }

    /** The last lines of both outputs, under headings that say where the rest is. */
    String tail() {
        return tail(stdout) + tail(stderr);
    }

    private static String tail(Path file) {
        List<String> lines = read(file).lines().toList();
        if (lines.isEmpty()) {
            return "";
        }
        var last = lines.subList(Math.max(0, lines.size() - 30), lines.size());
        return "==> " + file + " <==\n" + String.join("\n", last) + "\n";
    }

    private static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
