package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.FullPriority;
import io.millrace.compat.harness.Scratch;
import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * What {@code conf/Dockerfile} would run, without Docker: a copy of the distribution outside the checkout, with only
 * Java, bash and BusyBox. The container's ports become free ones on loopback, and its paths temporary ones.
 */
final class SimulatedContainer implements AutoCloseable {
    static final YAMLMapper YAML = new YAMLMapper();

    private static final Pattern PORT = Pattern.compile("(?<=[:/])(9092|9093|9094|9100|8080)\\b");
    private static final Pattern OWN_PATH = Pattern.compile(
            "/var/lib/|/etc/kafka/secrets|/tmp/testcontainers|/opt/millrace/conf/container\\.properties");
    private static final Pattern IMAGE_PATH = Pattern.compile("(?<![\\w/])(/opt/millrace|/etc/kafka/docker)");
    private static final Path IMAGE = Scratch.directory("image");
    private static final List<String> DOCKERFILE = build();

    private final Path root = Scratch.directory("container");
    private final Map<String, Integer> ports = new HashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private final List<ChildProcess> started = new ArrayList<>();

    SimulatedContainer() throws IOException {
        write(
                "/opt/millrace/conf/container.properties",
                Files.readString(IMAGE.resolve("opt/millrace/conf/container.properties")));
        for (String line : DOCKERFILE) {
            String[] words = line.split("[ =]", 3);
            if (words[0].equals("ENV") && !words[1].equals("PATH")) set(words[1], words[2]);
        }
    }

    SimulatedContainer set(String variable, String value) {
        environment.put(variable, translate(value));
        return this;
    }

    /** Sets the variables of a service in a compose file. */
    SimulatedContainer set(JsonNode variables) {
        variables
                .properties()
                .forEach(variable -> set(variable.getKey(), variable.getValue().asText()));
        return this;
    }

    Path write(String path, String text) throws IOException {
        Path file = Path.of(translate(path));
        Files.createDirectories(file.getParent());
        return Files.writeString(file, translate(text));
    }

    /** As {@code docker run IMAGE [COMMAND]}. */
    ChildProcess run(String... command) throws IOException {
        List<String> words = new ArrayList<>(instruction("ENTRYPOINT"));
        words.addAll(command.length == 0 ? instruction("CMD") : List.of(command));
        return exec(words);
    }

    /** As {@code docker exec}. */
    ChildProcess exec(List<String> command) {
        ProcessBuilder builder = inImage(command.stream().map(this::translate).toList());
        builder.environment().putAll(environment);
        ChildProcess process = ChildProcess.start("container", builder.directory(root.toFile()));
        started.add(process);
        return process;
    }

    /** Waits as Testcontainers does. */
    static ChildProcess running(ChildProcess broker) {
        eventually()
                .failFast(() -> !broker.isAlive())
                .until(() -> broker.output().contains("Transitioning from RECOVERY to RUNNING"));
        return broker;
    }

    boolean isHealthy() throws IOException {
        return exec(instruction("HEALTHCHECK")).awaitExit() == 0;
    }

    /** Where a client on the host finds this port. */
    String address(int port) {
        return translate("127.0.0.1:" + port);
    }

    @Override
    public void close() {
        for (ChildProcess process : started) {
            if (!process.isAlive()) continue;
            ProcessHandle.of(process.pid()).stream()
                    .flatMap(ProcessHandle::descendants)
                    .forEach(ProcessHandle::destroyForcibly);
            process.kill();
        }
    }

    private String translate(String text) {
        String onLoopback = PORT.matcher(text)
                .replaceAll(port -> "" + ports.computeIfAbsent(port.group(), any -> Ports.reserve()))
                .replace("://:", "://127.0.0.1:")
                .replace("0.0.0.0", "127.0.0.1");
        return inImage(OWN_PATH.matcher(onLoopback).replaceAll(root + "$0"));
    }

    /** The words of the Dockerfile's line that starts so. */
    private static List<String> instruction(String start) throws IOException {
        String line = DOCKERFILE.stream()
                .filter(each -> each.startsWith(start))
                .findFirst()
                .orElseThrow();
        return YAML.readTree(line.substring(line.indexOf('[')))
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }

    /** Follows the Dockerfile's steps that make files. */
    private static List<String> build() {
        try {
            Path distribution = Checkout.millrace().getParent().getParent();
            List<String> lines = Files.readString(distribution.resolve("conf/Dockerfile"))
                    .replace("\\\n", "")
                    .lines()
                    .map(String::strip)
                    .toList();
            var script = new StringBuilder("set -e; cd \"$0\"; mkdir -p /opt/millrace /etc/kafka/docker\n");
            lines.stream()
                    .filter(line ->
                            line.startsWith("COPY ") || line.startsWith("RUN chmod") || line.startsWith("RUN millrace"))
                    .map(line -> line.replace("RUN millrace", "/opt/millrace/bin/millrace"))
                    .forEach(line -> script.append(line.replace("COPY", "cp -r").replace("RUN", "") + "\n"));
            script.append("/etc/kafka/docker/run --version");
            ChildProcess build = ChildProcess.start(
                    "build", inImage(List.of("sh", "-c", inImage(script.toString()), distribution.toString())));
            build.awaitSuccess();
            assertThat(build.output())
                    .startsWith("The class-data archive is ")
                    .contains("\nMillrace ")
                    .hasLineCount(2);
            return lines;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String inImage(String text) {
        return IMAGE_PATH.matcher(text).replaceAll(IMAGE + "$1");
    }

    private static ProcessBuilder inImage(List<String> command) {
        var builder = new ProcessBuilder(new ArrayList<>(command));
        builder.command().add(0, BusyBox.BIN.resolve("env").toString());
        builder.environment().clear();
        builder.environment().put("PATH", IMAGE.resolve("opt/millrace/bin") + ":" + BusyBox.BIN);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("MILLRACE_OPTS", "-XX:TieredStopAtLevel=1");
        FullPriority.giveTo(builder);
        return builder;
    }
}
