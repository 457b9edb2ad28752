package io.millrace.compat.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.Maven;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Builds the checkout's last commit twice. */
@CompatTest
@MillraceOnly("It has its own build")
@Slow
@LongRun
class ReproducibleBuildTest {
    @Test
    @Timeout(value = 20, unit = TimeUnit.MINUTES)
    void clonesAtDifferentPathsGiveTheSameBytes() {
        Path first = buildClone("first", "022", "UTC", "C");
        Path second = buildClone("second clone", "002", "Asia/Tokyo", "C.UTF-8");

        for (Path built : List.of(Checkout.tarball(), Checkout.embeddedJar())) {
            Path file = Checkout.root().relativize(built);
            assertThat(Checksums.sha256(second.resolve(file)))
                    .as(file.toString())
                    .isEqualTo(Checksums.sha256(first.resolve(file)));
        }
        String commit = run(first, "git", "rev-parse", "HEAD").substring(0, 12);
        assertThat(run(first, Checkout.java(), "-jar", "server/target/millrace/lib/millrace.jar", "--version"))
                .isEqualTo("Millrace " + Checkout.version() + " (commit " + commit + ")");
    }

    private static Path buildClone(String name, String umask, String zone, String locale) {
        Path clone = Scratch.directory(name);
        ProcessBuilder maven =
                Maven.in(clone, List.of("package", "-pl", "server/embedded", "-am", "-Dmaven.test.skip"));
        String script = "umask " + umask + " && git clone -q \"$0\" . && exec \"$@\"";
        maven.command().addAll(0, List.of("bash", "-c", script, Checkout.root().toString()));
        maven.environment().putAll(Map.of("TZ", zone, "LC_ALL", locale));
        Maven.run(maven);
        return clone;
    }

    private static String run(Path directory, String... command) {
        return ChildProcess.start("command", new ProcessBuilder(command).directory(directory.toFile()))
                .awaitSuccess()
                .strip();
    }
}
