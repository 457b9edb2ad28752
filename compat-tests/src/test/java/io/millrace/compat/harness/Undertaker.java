package io.millrace.compat.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;

/**
 * Runs a shell command when this JVM ends, even by {@code kill -9}, which no shutdown hook survives. A shell waits on a
 * pipe that only this JVM holds, and the kernel closes the pipe.
 */
public final class Undertaker {
    private final Process shell;

    /** Arranges for {@code command} to run with {@code argument} as {@code $1}. */
    public Undertaker(String command, Object argument) {
        try {
            shell = new ProcessBuilder(
                            "sh", "-c", "trap '' INT TERM HUP; read _; " + command, "sh", argument.toString())
                    .redirectOutput(Redirect.DISCARD)
                    .redirectError(Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public void dismiss() {
        // The handle only signals; Process.destroyForcibly would also close the pipe.
        shell.toHandle().destroyForcibly();
    }
}
