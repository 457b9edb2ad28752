package io.millrace.server.cli;

import io.millrace.server.config.EnvironmentSettings;
import io.millrace.server.config.def.SettingsFile;
import io.millrace.server.config.def.StartupException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** How a command is given a broker's settings. */
final class SettingsOptions {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description =
                    "A properties file with Kafka's setting names. Without one: localhost:9092, HTTP on 8080, data in ./data.")
    private @Nullable Path file;

    @Option(
            names = "--from-env",
            description = "Reads KAFKA_* and CLUSTER_ID as the apache/kafka image does. They win over the file.")
    private boolean fromEnv;

    @Option(names = "--override", paramLabel = "key=value", description = "A setting that wins over all others.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    Map<String, String> read() {
        if (file != null && file.toString().contains("=") && Files.notExists(file))
            throw new StartupException(
                    "There is no settings file " + file + ". For one setting, use --override " + file);
        Map<String, String> overriding = new HashMap<>();
        overrides.forEach((name, value) -> overriding.put(name.strip(), value));
        if (fromEnv) return environment().between(file, overriding);
        Map<String, String> settings = new HashMap<>(file == null ? Map.of() : SettingsFile.read(file));
        settings.putAll(overriding);
        return settings;
    }

    boolean fromEnv() {
        return fromEnv;
    }

    /** The one line that names the variables which look like settings and have no effect. */
    Optional<String> warning() {
        return fromEnv ? environment().ignoredWarning() : environment().unappliedWarning();
    }

    private static EnvironmentSettings environment() {
        return new EnvironmentSettings(System.getenv(), Path.of("/"));
    }
}
