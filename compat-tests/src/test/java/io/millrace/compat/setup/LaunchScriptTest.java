package io.millrace.compat.setup;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@code bin/millrace} decides in a checkout, with a Java and a Maven that only say how they were called. */
class LaunchScriptTest {
    private final Path home = Scratch.directory("checkout").resolve("with space");
    private final Map<String, String> environment = new HashMap<>(Map.of("PATH", BusyBox.BIN.toString()));

    @BeforeEach
    void makeACheckout() throws IOException {
        write("bin/millrace", Files.readString(Checkout.root().resolve("bin/millrace")));
        for (String file :
                List.of("pom.xml", "server/pom.xml", "server/src/main/A", "server/src/assembly/a", "conf/a")) {
            write(file, "");
        }
        write("tools/mvn", """
                #!/bin/sh
                mkdir -p server/target/millrace/lib && touch -t 200001010000 server/target/millrace/lib/millrace.jar
                """);
        write("tools/java", """
                #!/bin/sh
                case "$*" in *-Xshare:dump*) for word; do last=$word; done; echo classes > "${last#*=}" ;; esac
                for word; do case $word in -XX:AOTCacheOutput=*) echo classes > "${word#*=}" ;; esac; done
                echo "$@"
                """);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyAChangeCausesABuildAndANewArchive(boolean busyBox) throws IOException {
        if (!busyBox) environment.put("PATH", System.getenv("PATH"));
        assertThat(launch("--help")).contains("millrace: building", "-XX:SharedArchiveFile=");
        // BusyBox counts whole seconds, so files of the same second may seem newer once.
        eventually().until(() -> {
            FileTime before = archiveTime();
            return launch("--help").lines().count() == 1 && archiveTime().equals(before);
        });

        FileTime first = archiveTime();
        eventually().until(() -> {
            Files.setLastModifiedTime(home.resolve("tools/java"), FileTime.fromMillis(0));
            assertThat(launch("--help")).hasLineCount(1);
            return !archiveTime().equals(first);
        });
        eventually().until(() -> {
            write("server/src/main/A", "changed");
            return launch("--help").contains("millrace: building");
        });
    }

    @ParameterizedTest
    @CsvSource({"21.0.4, -XX:SharedArchiveFile=", "25, -XX:AOTCache=", "26.0.1, -XX:AOTCache="})
    void theKindOfArchiveFollowsTheJavaVersion(String version, String option) throws IOException {
        write("jdk/bin/java", Files.readString(home.resolve("tools/java")));
        write("jdk/release", "IMPLEMENTOR=\"Any\"\nJAVA_VERSION=\"" + version + "\"\n");
        environment.put("JAVA_HOME", home.resolve("jdk").toString());
        assertThat(launch("--help")).contains(option);

        environment.put("MILLRACE_OPTS", "-Xshare:off");
        assertThat(launch("--help")).contains("-Xshare:off").doesNotContain("-XX:AOTCache=");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void prepareWaitsForAStartThatIsMakingTheArchiveButNotForOneThatDied(boolean isRunning) throws IOException {
        Files.delete(home.resolve("server/pom.xml"));
        write("lib/millrace.jar", "");
        Path archive = Path.of(launch("prepare").strip().replace("The class-data archive is ", ""));
        Files.delete(archive);
        long holder = isRunning ? ProcessHandle.current().pid() : Integer.MAX_VALUE;
        Path lock = Files.createSymbolicLink(Path.of(archive + ".lock"), Path.of(Long.toString(holder)));
        write("tools/sleep", "#!/bin/sh\necho waited\nrm '" + lock + "'\n");

        assertThat(launch("prepare").contains("waited")).isEqualTo(isRunning);
        assertThat(archive).isNotEmptyFile();
    }

    @Test
    void kafkasJvmOptionsCountOnlyWithTheEnvironmentAndLoseToOurs() {
        environment.putAll(Map.of(
                "KAFKA_HEAP_OPTS", "-Xmx1g -XX:+UseZGC",
                "KAFKA_OPTS", "-javaagent:x.jar\n-Da=b",
                "MILLRACE_OPTS", "-Xmx2g"));

        assertThat(launch("start", "--from-env"))
                .contains("-Xmx1g -XX:+UseZGC -Da=b -Xmx2g")
                .doesNotContain("UseG1GC", "javaagent");
        assertThat(launch("start")).contains("UseG1GC", "-Xmx2g").doesNotContain("-Xmx1g", "-Da=b");
    }

    private String launch(String... arguments) {
        var builder = new ProcessBuilder(home.resolve("bin/millrace").toString());
        builder.command().addAll(List.of(arguments));
        builder.environment().clear();
        builder.environment().putAll(environment);
        builder.environment().merge("PATH", home.resolve("tools").toString(), (path, tools) -> tools + ":" + path);
        ChildProcess launcher = ChildProcess.start("launcher", builder);
        launcher.awaitSuccess();
        return launcher.output();
    }

    private FileTime archiveTime() throws IOException {
        try (var files = Files.list(home.resolve(".cache"))) {
            return Files.getLastModifiedTime(
                    files.filter(file -> file.toString().endsWith(".jsa"))
                            .findFirst()
                            .orElseThrow());
        }
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(home.resolve(name).getParent());
        assertThat(Files.writeString(home.resolve(name), text).toFile().setExecutable(true))
                .isTrue();
    }
}
