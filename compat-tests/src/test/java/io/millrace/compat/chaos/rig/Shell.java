package io.millrace.compat.chaos.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Runs the system's tools. */
final class Shell {
    private Shell() {}

    static void run(String... command) {
        run(List.of(command), "");
    }

    /** Waits for the command, and fails with its output unless it succeeds. */
    static void run(List<String> command, String input) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            try (var stdin = process.getOutputStream()) {
                stdin.write(input.getBytes(UTF_8));
            }
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(String.join(" ", command) + " failed: " + output.strip());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /**
     * Starts a command that sets something up, prints {@code held}, and undoes it when its input ends. That happens at
     * {@link Held#close}, or when this JVM dies.
     */
    static Held hold(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String line = process.inputReader(UTF_8).readLine();
            if (!"held".equals(line)) throw new IllegalStateException(command.get(0) + " failed: " + line);
            return new Held(process);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    record Held(Process process) implements AutoCloseable {
        @Override
        public void close() {
            try {
                process.getOutputStream().close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            process.onExit().join();
        }
    }
}
