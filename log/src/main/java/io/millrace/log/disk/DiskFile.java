package io.millrace.log.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** An open file, safe for several threads. */
public interface DiskFile extends Closeable {
    long size() throws IOException;

    /** Fills {@code target}, or throws {@link java.io.EOFException}. */
    void read(ByteBuffer target, long position) throws IOException;

    /** Writes all of {@code source}. After a failure some of it may be in the file. */
    void write(ByteBuffer source, long position) throws IOException;

    void truncate(long size) throws IOException;

    void sync() throws IOException;

    /** Blocks until the range is in the page cache, so that sending it later does not wait for the disk. */
    void warm(long position, long count) throws IOException;

    /** For {@code sendfile}. Only a real file has one. */
    FileChannel channel();
}
