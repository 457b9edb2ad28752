package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * An archive of every class that a cluster member under load uses. A campaign spends most of its processor time on
 * starting brokers, and the launcher's own archive covers only a single broker.
 */
public final class ClassArchive {
    private final Path directory = Scratch.directory("classes");
    private final Path list = directory.resolve("list");
    private final Path archive = directory.resolve("archive");

    /** The JVM options for a broker. Until there is an archive, the first broker lists the classes that it loads. */
    String optionsFor(int brokerId) {
        if (Files.exists(archive)) return "-XX:SharedArchiveFile=" + archive;
        return brokerId == 1 ? "-XX:DumpLoadedClassList=" + list : "";
    }

    /** Does nothing until a broker has run, or once there is an archive. */
    public void makeOnce() {
        if (Files.exists(archive) || !Files.exists(list)) return;
        try {
            String listed = Files.readString(list);
            Path wholeLines =
                    Files.writeString(directory.resolve("lines"), listed.substring(0, listed.lastIndexOf('\n') + 1));
            Shell.run(
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-Xshare:dump",
                    "-XX:SharedClassListFile=" + wholeLines,
                    "-XX:SharedArchiveFile=" + archive,
                    "-cp",
                    Checkout.millrace()
                            .resolveSibling("../lib/millrace.jar")
                            .toRealPath()
                            .toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
