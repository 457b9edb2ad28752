package io.millrace.server.api.fetch;

import io.millrace.log.partition.LogSlice;
import io.millrace.wire.api.FileBatches;
import java.nio.channels.FileChannel;

/** A range of a segment, as the network layer sends it. */
public record SliceBatches(LogSlice slice) implements FileBatches {
    @Override
    public int sizeInBytes() {
        return slice.sizeBytes();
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
    public void onCut(Runnable action) {
        slice.onCut(action);
    }

    @Override
    public void release() {
        slice.release();
    }
}
