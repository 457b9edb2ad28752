package io.millrace.server.client.search;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Finds bytes within others, in time that is linear whatever the two hold (Knuth, Morris and Pratt). */
public final class BytePattern {
    private final byte[] pattern;
    /** For each prefix, the length of the longest shorter one that it ends in. */
    private final int[] fallback;

    /** @param bytes not empty */
    public BytePattern(ByteBuffer bytes) {
        pattern = new byte[bytes.remaining()];
        bytes.duplicate().get(pattern);
        fallback = new int[pattern.length];
        for (int i = 1; i < pattern.length; i++) fallback[i] = matchedAfter(fallback[i - 1], pattern[i]);
    }

    public boolean isIn(@Nullable ByteBuffer text) {
        if (text == null) return false;
        int matched = 0;
        for (int at = text.position(); at < text.limit() && matched < pattern.length; at++)
            matched = matchedAfter(matched, text.get(at));
        return matched == pattern.length;
    }

    private int matchedAfter(int matched, byte next) {
        while (matched > 0 && pattern[matched] != next) matched = fallback[matched - 1];
        return pattern[matched] == next ? matched + 1 : 0;
    }
}
