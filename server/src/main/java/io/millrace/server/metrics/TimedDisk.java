package io.millrace.server.metrics;

import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.disk.OpenDirectory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;

/** Times every sync, of a file or a directory. */
record TimedDisk(Disk disk, Latencies syncs) implements Disk {
    @Override
    public DiskFile open(Path file) throws IOException {
        return new TimedFile(disk.open(file), syncs);
    }

    @Override
    public DiskFile openExisting(Path file) throws IOException {
        return new TimedFile(disk.openExisting(file), syncs);
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        try (OpenDirectory opened = openDirectory(directory)) {
            opened.sync();
        }
    }

    @Override
    public OpenDirectory openDirectory(Path directory) throws IOException {
        return new TimedDirectory(disk.openDirectory(directory), syncs);
    }

    @Override
    public long usableBytes(Path directory) throws IOException {
        return disk.usableBytes(directory);
    }

    @Override
    public boolean exists(Path path) {
        return disk.exists(path);
    }

    @Override
    public boolean isDirectory(Path path) {
        return disk.isDirectory(path);
    }

    @Override
    public long size(Path file) throws IOException {
        return disk.size(file);
    }

    @Override
    public List<Path> list(Path directory) throws IOException {
        return disk.list(directory);
    }

    @Override
    public void createDirectories(Path directory) throws IOException {
        disk.createDirectories(directory);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        disk.rename(from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        disk.delete(path);
    }

    @Override
    public ByteBuffer readAll(Path file) throws IOException {
        return disk.readAll(file);
    }

    private record TimedDirectory(OpenDirectory directory, Latencies syncs) implements OpenDirectory {
        @Override
        public void sync() throws IOException {
            long startNs = System.nanoTime();
            directory.sync();
            syncs.addSince(startNs);
        }

        @Override
        public void close() throws IOException {
            directory.close();
        }
    }

    private record TimedFile(DiskFile file, Latencies syncs) implements DiskFile {
        @Override
        public void sync() throws IOException {
            long startNs = System.nanoTime();
            file.sync();
            syncs.addSince(startNs);
        }

        @Override
        public long size() throws IOException {
            return file.size();
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            file.read(target, position);
        }

        @Override
        public void write(ByteBuffer source, long position) throws IOException {
            file.write(source, position);
        }

        @Override
        public void truncate(long size) throws IOException {
            file.truncate(size);
        }

        @Override
        public void warm(long position, long count) throws IOException {
            file.warm(position, count);
        }

        @Override
        public FileChannel channel() {
            return file.channel();
        }

        @Override
        public void close() throws IOException {
            file.close();
        }
    }
}
