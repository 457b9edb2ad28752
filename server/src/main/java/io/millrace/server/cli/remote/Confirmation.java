package io.millrace.server.cli.remote;

import io.millrace.wire.api.ClientText;
import java.io.Console;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;

/** Mixed into each command that destroys something. It asks first on a terminal, and never elsewhere. */
public final class Confirmation {
    private static final String YES = "--yes";

    @Option(
            names = {"-y", YES},
            description = "Does not ask first. It asks only on a terminal.")
    private boolean given;

    public static boolean isNeededBy(CommandSpec command) {
        return command.findOption(YES) != null;
    }

    /** Returns if the command may go on. */
    public void require(String question) {
        Console console = terminal();
        if (given || console == null) return;
        String answer = console.readLine("%s [y/N] ", ClientText.escaped(question));
        if (answer == null || !answer.strip().matches("(?i)y|yes")) throw new CommandFailure("Nothing was changed.");
    }

    /** Null if input or output is redirected. */
    @SuppressWarnings("SystemConsoleNull") // it is null before Java 22
    static @Nullable Console terminal() {
        Console console = System.console();
        return console != null && isTerminal(console) ? console : null;
    }

    /** Java 22 added this method, and a console for redirected streams. Before it, a console is a terminal. */
    private static boolean isTerminal(Console console) {
        try {
            return (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException beforeJava22) {
            return true;
        }
    }
}
