package io.millrace.server.node;

import io.millrace.coordinator.metadata.Era;
import io.millrace.log.disk.Disk;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/** What a data directory remembers of the stores that its broker has followed. */
public final class StoreNotes {
    private final Disk disk;
    private final NoteFile position;
    private final NoteFile era;
    private final NoteFile seal;

    public StoreNotes(Disk disk, Path directory) {
        this.disk = disk;
        position = new NoteFile(disk, directory.resolve("metadata-revision"));
        era = new NoteFile(disk, directory.resolve("metadata-era"));
        seal = new NoteFile(disk, directory.resolve("metadata-surveyed"));
    }

    /** The highest {@link Era#position} seen. */
    public long position() throws IOException {
        return Math.max(position.read(ByteBuffer::getLong).orElse(0L), era().position(0));
    }

    /** The latest era seen. */
    public Era era() throws IOException {
        return era.read(note -> new Era(note.getInt(), new UUID(note.getLong(), note.getLong())))
                .orElse(Era.FIRST);
    }

    /** Keeps the broker from starting until a later era has begun, so that a survey of its directory stays true. */
    public void seal() throws IOException {
        int number = era().number();
        seal.write(out -> out.writeInt(number));
    }

    /** The number of the era in which the directory was sealed. */
    Optional<Integer> sealedIn() throws IOException {
        return seal.read(ByteBuffer::getInt);
    }

    Path sealPath() {
        return seal.path();
    }

    void notePosition(long highest) throws IOException {
        position.write(out -> out.writeLong(highest));
    }

    void enter(Era next) throws IOException {
        era.write(out -> {
            out.writeInt(next.number());
            out.writeLong(next.id().getMostSignificantBits());
            out.writeLong(next.id().getLeastSignificantBits());
        });
        disk.delete(seal.path());
    }
}
