package io.millrace.compat.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;

/** Temporary directories that are removed when this JVM ends. */
public final class Scratch {
    private static final Path ROOT = create(Path.of(System.getProperty("java.io.tmpdir")), "millrace-test");

    static {
        // The pause lets the brokers be killed first.
        new Undertaker("sleep 1; rm -rf \"$1\"", ROOT);
    }

    private Scratch() {}

    public static Path directory(String name) {
        return create(ROOT, name);
    }

    /** Removes everything inside {@code directory}. */
    public static void empty(Path directory) {
        try (var tree = Files.walk(directory)) {
            for (Path path : tree.skip(1).sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path create(Path parent, String name) {
        try {
            return Files.createTempDirectory(parent, name + "-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
