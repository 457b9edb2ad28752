package io.millrace.log.disk;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/** A file system. A power cut may undo any write, and any change to a directory, that has not been synced. */
public interface Disk {
    /** Opens a file to read and write, and creates it if it is missing. */
    DiskFile open(Path file) throws IOException;

    /** Opens a file to read and write, or throws {@link java.nio.file.NoSuchFileException}. */
    DiskFile openExisting(Path file) throws IOException;

    boolean exists(Path path);

    boolean isDirectory(Path path);

    long size(Path file) throws IOException;

    /** The directory's children, sorted by name. */
    List<Path> list(Path directory) throws IOException;

    void createDirectories(Path directory) throws IOException;

    /** Renames a file or directory atomically, replacing a file at {@code to}. */
    void rename(Path from, Path to) throws IOException;

    /** Removes a file or an empty directory, if it exists. A file that is open stays readable. */
    void delete(Path path) throws IOException;

    void syncDirectory(Path directory) throws IOException;

    default OpenDirectory openDirectory(Path directory) throws IOException {
        return () -> syncDirectory(directory);
    }

    /** The free space that this process may use, on the file system that holds the directory. */
    long usableBytes(Path directory) throws IOException;

    ByteBuffer readAll(Path file) throws IOException;

    /** Gives {@code file} new content, so that a power cut leaves the old or the new, and the new once this returns. */
    default void replace(Path file, ByteBuffer content) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + ".tmp");
        try (DiskFile written = open(temporary)) {
            written.truncate(0);
            written.write(content, 0);
            // Sync first: otherwise a power cut could keep the new name and lose the contents.
            written.sync();
        }
        rename(temporary, file);
        syncDirectory(requireNonNull(file.getParent()));
    }
}
