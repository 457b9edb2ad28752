package io.millrace.server.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.server.cli.remote.AclCommand;
import io.millrace.server.cli.remote.BrokerCommand;
import io.millrace.server.cli.remote.CommandFailure;
import io.millrace.server.cli.remote.ConsumeCommand;
import io.millrace.server.cli.remote.EventsCommand;
import io.millrace.server.cli.remote.GroupCommand;
import io.millrace.server.cli.remote.HistoryCommand;
import io.millrace.server.cli.remote.LinkCommand;
import io.millrace.server.cli.remote.ProduceCommand;
import io.millrace.server.cli.remote.QueueCommand;
import io.millrace.server.cli.remote.QuotaCommand;
import io.millrace.server.cli.remote.RemoteCommand;
import io.millrace.server.cli.remote.SearchCommand;
import io.millrace.server.cli.remote.StatusCommand;
import io.millrace.server.cli.remote.TopicCommand;
import io.millrace.server.cli.remote.UserCommand;
import io.millrace.server.config.def.StartupException;
import io.millrace.wire.api.ClientText;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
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
        versionProvider = Millrace.Version.class)
public final class Millrace {
    private static final List<Class<?>> COMMANDS = List.of(
            StartCommand.class,
            ClusterCommand.class,
            MetadataCommand.class,
            StatusCommand.class,
            BrokerCommand.class,
            LinkCommand.class,
            RemoteCommand.class,
            LogCommand.class,
            TopicCommand.class,
            ProduceCommand.class,
            ConsumeCommand.class,
            SearchCommand.class,
            GroupCommand.class,
            QueueCommand.class,
            HistoryCommand.class,
            EventsCommand.class,
            UserCommand.class,
            AclCommand.class,
            QuotaCommand.class);

    Millrace() {}

    public static void main(String[] args) {
        Logging.captureJavaUtilLogging();
        System.exit(parserFor(args).execute(args));
    }

    /** Reading a command's options takes tens of milliseconds, so if one is named, the others are left out. */
    static CommandLine parserFor(String... args) {
        var parser = new CommandLine(new Millrace());
        COMMANDS.stream()
                .filter(command -> args.length > 0
                        && command.getAnnotation(Command.class).name().equals(args[0]))
                .findFirst()
                .ifPresentOrElse(parser::addSubcommand, () -> COMMANDS.forEach(parser::addSubcommand));
        // The launcher runs this one itself.
        parser.getCommandSpec().usageMessage().footer("  prepare   Writes the cache that shortens later starts.");
        return parser.setExpandAtFiles(false)
                .setParameterExceptionHandler(new UsageErrorHandler())
                .setExecutionExceptionHandler((failure, command, parsed) -> {
                    if (failure instanceof StartupException refusal) {
                        refusal.reasons().forEach(Millrace::fail);
                        return 1;
                    }
                    if (!(failure instanceof CommandFailure)) throw failure;
                    return fail(String.valueOf(failure.getMessage()));
                });
    }

    /** Prints one line and returns the exit status of a failure. */
    static int fail(String reason) {
        System.err.println("millrace: " + ClientText.escaped(reason));
        return 1;
    }

    static String version() {
        return Objects.requireNonNullElse(Millrace.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }

    /** The build writes this with {@code src/build/describe-commit}. */
    private static String commit() throws IOException {
        try (InputStream text = Millrace.class.getResourceAsStream("commit.txt")) {
            return text == null ? "commit unknown" : new String(text.readAllBytes(), UTF_8).strip();
        }
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() throws IOException {
            return new String[] {"Millrace " + version() + " (" + commit() + ")"};
        }
    }
}
