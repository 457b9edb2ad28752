package io.millrace.compat.harness;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file system of 64 MiB that can really be filled: a tmpfs, which only root may mount. */
public final class SmallDisk implements AutoCloseable {
    private final Path path;
    private final Undertaker unmount;

    private SmallDisk(Path path) {
        this.path = path;
        this.unmount = new Undertaker("umount -l \"$1\"", path);
    }

    /** Skips the test where that cannot be done. */
    public static SmallDisk mount() {
        assumeTrue(System.getProperty("os.name").equals("Linux"), "tmpfs needs Linux");
        Path path = Scratch.directory("small-disk");
        var mount = ChildProcess.start(
                "mount", new ProcessBuilder("mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", path.toString()));
        assumeTrue(mount.awaitExit() == 0, () -> "Mounting a small tmpfs needs root: " + mount.output());
        return new SmallDisk(path);
    }

    public Path path() {
        return path;
    }

    public void fill() {
        try {
            Files.write(path.resolve("ballast"), new byte[64 << 20]);
        } catch (IOException noSpaceLeft) {
            // Which is the purpose.
        }
    }

    public void makeRoom() throws IOException {
        Files.delete(path.resolve("ballast"));
    }

    @Override
    public void close() {
        ChildProcess.start("umount", new ProcessBuilder("umount", "-l", path.toString()))
                .awaitSuccess();
        unmount.dismiss();
    }
}
