package io.millrace.log.checkpoint;

import io.millrace.log.disk.Disk;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.FileFrame;
import io.millrace.log.segment.PartitionFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/** The producer state at one offset. Each segment has one at its base offset, so a replay reads at most one segment. */
public record ProducerSnapshot(long offset, ProducerStateManager producers) {
    /** Empty if the file is missing or damaged. */
    public static Optional<ProducerSnapshot> read(PartitionFolder folder, long offset) throws IOException {
        try {
            Path file = folder.producersPath(offset);
            ProducerStateManager producers =
                    FileFrame.read(folder.disk().readAll(file), file, ProducerStateManager::readFrom);
            return Optional.of(new ProducerSnapshot(offset, producers));
        } catch (NoSuchFileException | DamagedFile e) {
            return Optional.empty();
        }
    }

    public void write(PartitionFolder folder) throws IOException {
        write(folder.disk(), folder.producersPath(offset));
    }

    public void write(Disk disk, Path path) throws IOException {
        try (DiskFile file = disk.open(path)) {
            file.truncate(0);
            file.write(FileFrame.of(producers::writeTo), 0);
            file.sync();
        }
    }
}
