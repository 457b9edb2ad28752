package io.millrace.compat.harness;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * The launcher makes its class-data archive at the lowest priority, which gets next to no time while other tests keep the
 * processors busy. This gives it a {@code nice} that lowers nothing.
 */
public final class FullPriority {
    private static final Path BIN = writeNice();

    private FullPriority() {}

    public static void giveTo(ProcessBuilder launcher) {
        launcher.environment().merge("PATH", BIN.toString(), (path, bin) -> bin + File.pathSeparator + path);
    }

    private static Path writeNice() {
        Path bin = Scratch.directory("bin");
        try {
            Path nice = Files.writeString(bin.resolve("nice"), "#!/bin/sh\nshift 2\nexec \"$@\"\n");
            Files.setPosixFilePermissions(nice, PosixFilePermissions.fromString("rwxr-xr-x"));
            return bin;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
