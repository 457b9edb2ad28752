package io.millrace.log.disk;

import java.io.Closeable;
import java.io.IOException;

/** A directory held open, so that a change can be synced even if the process has since run out of descriptors. */
public interface OpenDirectory extends Closeable {
    void sync() throws IOException;

    @Override
    default void close() throws IOException {}
}
