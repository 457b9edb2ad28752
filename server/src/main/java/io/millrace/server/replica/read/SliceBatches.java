package io.millrace.server.replica.read;

import io.millrace.log.partition.LogSlice;
import io.millrace.wire.api.FileBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** The first {@code sizeInBytes} of a range of a segment, as the network layer sends them. */
public record SliceBatches(LogSlice slice, int sizeInBytes) implements FileBatches {
    public SliceBatches(LogSlice slice) {
        this(slice, slice.sizeBytes());
    }

    @Override
    public FileChannel channel() {
        return slice.file().channel();
    }

    @Override
    public long position() {
        return slice.position();
    }

    @Override
    public void readInto(ByteBuffer target) throws IOException {
        slice.file().read(target, slice.position());
    }

    @Override
    public void onCut(Runnable action) {
        slice.onCut(action);
    }

    @Override
    public void release() {
        slice.release();
    }
}
