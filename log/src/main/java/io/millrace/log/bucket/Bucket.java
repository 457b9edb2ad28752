package io.millrace.log.bucket;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Object storage, under one prefix. Keys are paths with slashes. Every method blocks, and may be called from any thread.
 *
 * <p>Only what every S3-compatible store does is assumed: an object appears whole or not at all, and once a write has
 * returned, reads and listings show it. A write that failed may still take effect later.
 */
public interface Bucket {

    /** What an object is to hold. It may be read several times. */
    interface Body {
        long sizeBytes();

        InputStream open();
    }

    /** Durable once it returns. */
    void put(String key, Body body) throws IOException;

    default void put(String key, ByteBuffer content) throws IOException {
        put(key, new Body() {
            @Override
            public long sizeBytes() {
                return content.remaining();
            }

            @Override
            public InputStream open() {
                byte[] bytes = new byte[content.remaining()];
                content.duplicate().get(bytes);
                return new ByteArrayInputStream(bytes);
            }
        });
    }

    /** Throws {@link MissingObject} if there is none. The caller checks that the content is whole. */
    ByteBuffer get(String key) throws IOException;

    /** Fewer bytes if the object, or the connection, ends early. */
    ByteBuffer get(String key, long position, int length) throws IOException;

    /** Up to {@code limit} of the keys at any depth under a prefix that ends in a slash, in no particular order. */
    List<String> list(String prefix, int limit) throws IOException;

    default List<String> list(String prefix) throws IOException {
        return list(prefix, Integer.MAX_VALUE);
    }

    /** Succeeds also if there is no such object. */
    void delete(String key) throws IOException;
}
