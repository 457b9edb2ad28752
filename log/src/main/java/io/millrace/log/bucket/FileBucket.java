package io.millrace.log.bucket;

import static java.util.Objects.requireNonNull;

import io.millrace.log.disk.LocalDisk;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/**
 * A bucket in a directory, which must exist: a missing one is a wrong path or an absent mount, and not an empty bucket. A
 * write that was cut short leaves an object whose key ends in {@code .tmp}.
 */
public record FileBucket(Path root) implements Bucket {
    /** One large sync at the end would hold up the logs' syncs, if they share the disk. */
    private static final int SYNC_INTERVAL_BYTES = 4 << 20;

    private static final int COPY_BYTES = 256 << 10;

    @Override
    public void put(String key, Body body) throws IOException {
        Path file = pathOf(key);
        Path directory = requireNonNull(file.getParent());
        createDurably(directory);
        Path temporary = Path.of(file + "." + UUID.randomUUID() + ".tmp");
        try {
            write(body, temporary);
            Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
        } finally {
            Files.deleteIfExists(temporary);
        }
        sync(directory);
    }

    @Override
    public ByteBuffer get(String key) throws IOException {
        try {
            return ByteBuffer.wrap(Files.readAllBytes(pathOf(key)));
        } catch (NoSuchFileException missing) {
            throw new MissingObject(this, key);
        }
    }

    @Override
    public ByteBuffer get(String key, long position, int length) throws IOException {
        try (FileChannel file = FileChannel.open(pathOf(key))) {
            ByteBuffer bytes = ByteBuffer.allocate(length);
            // In steps, since the JDK keeps a native buffer of the size of each thread's largest read.
            for (int read = 0; read >= 0 && bytes.position() < length; ) {
                read = file.read(
                        bytes.limit(Math.min(length, bytes.position() + COPY_BYTES)), position + bytes.position());
            }
            return bytes.flip();
        } catch (NoSuchFileException missing) {
            throw new MissingObject(this, key);
        }
    }

    @Override
    public List<String> list(String prefix, int limit) throws IOException {
        List<String> found = new ArrayList<>();
        Files.walkFileTree(pathOf(prefix), new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
                found.add(root.relativize(file).toString().replace(File.separatorChar, '/'));
                return found.size() < limit ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                if (failure instanceof NoSuchFileException) return FileVisitResult.CONTINUE;
                throw failure;
            }
        });
        return found;
    }

    @Override
    public void delete(String key) throws IOException {
        try {
            // Stops at a symbolic link to a directory, whose deletion would succeed though it is not empty.
            for (Path path = pathOf(key);
                    !path.equals(root) && !(Files.isSymbolicLink(path) && Files.isDirectory(path));
                    path = requireNonNull(path.getParent())) Files.deleteIfExists(path);
        } catch (DirectoryNotEmptyException inUse) {
            // The object is gone, and so are the directories that held nothing else.
        }
    }

    @Override
    public String toString() {
        return "file://" + root;
    }

    private Path pathOf(String key) throws IOException {
        if (Files.isDirectory(root)) return root.resolve(key);
        throw new IOException(root + " is not a directory. Create or mount it, or correct remote.storage.url.");
    }

    private static void write(Body body, Path path) throws IOException {
        try (InputStream in = body.open();
                FileChannel file = FileChannel.open(path, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            OutputStream out = Channels.newOutputStream(file);
            byte[] bytes = new byte[(int) Math.min(COPY_BYTES, body.sizeBytes() + 1)];
            int unsynced = 0;
            for (int read = in.read(bytes); read >= 0; read = in.read(bytes)) {
                out.write(bytes, 0, read);
                unsynced += read;
                if (unsynced < SYNC_INTERVAL_BYTES) continue;
                file.force(false);
                unsynced = 0;
            }
            file.force(true);
        }
    }

    private static void createDurably(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent == null || Files.isDirectory(directory)) return;
        createDurably(parent);
        Files.createDirectories(directory);
        sync(parent);
    }

    private static void sync(Path directory) throws IOException {
        new LocalDisk().syncDirectory(directory);
    }
}
