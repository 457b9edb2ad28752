package io.millrace.server.cli;

import io.millrace.server.config.StartupException;
import java.util.Objects;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ScopeType;

/** The {@code millrace} command. It exits with 0, with 1 if it could not do its job, and with 2 if it was misused. */
@Command(
        name = "millrace",
        description = "A message broker that speaks Kafka's protocol.",
        mixinStandardHelpOptions = true,
        scope = ScopeType.INHERIT,
        versionProvider = Millrace.Version.class,
        subcommands = {StartCommand.class, ClusterCommand.class})
public final class Millrace {
    Millrace() {}

    public static void main(String[] args) {
        Logging.captureJavaUtilLogging();
        System.exit(new CommandLine(new Millrace())
                .setExpandAtFiles(false)
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (!(failure instanceof StartupException)) {
                        throw failure;
                    }
                    return fail(String.valueOf(failure.getMessage()));
                })
                .execute(args));
    }

    /** Prints one line and returns the exit status of a failure. */
    static int fail(String reason) {
        System.err.println("millrace: " + LogLine.escaped(reason));
        return 1;
    }

    static String version() {
        return Objects.requireNonNullElse(Millrace.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {"Millrace " + version()};
        }
    }
}
