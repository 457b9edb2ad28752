package io.millrace.compat.ecosystem;

import io.millrace.compat.harness.ChildProcess;
import java.util.List;

/** Runs a script of this package's resources with the Python clients installed. */
public final class Python {
    private Python() {}

    /** Runs it to a successful end and returns the lines it printed. */
    public static List<String> run(String script, String... args) {
        ProcessBuilder builder = Library.python(script);
        builder.command().addAll(List.of(args));
        return ChildProcess.start(script, builder).awaitSuccess().lines().toList();
    }
}
