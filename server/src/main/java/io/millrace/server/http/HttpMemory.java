package io.millrace.server.http;

import io.millrace.server.http.reply.HttpError;

/** Counts the bodies and replies that all connections hold. Thread-safe. */
final class HttpMemory {
    private long totalBytes;

    /** One connection's part of the total. */
    final class Share {
        private int bytes;

        /** Makes the share this large, or leaves it and returns false if there is no room. */
        boolean resize(int newBytes) {
            synchronized (HttpMemory.this) {
                long others = totalBytes - bytes;
                // Escaping can make one reply larger than the whole allowance, and it must still get out some time.
                boolean fits = others + Math.min(newBytes, HttpLimits.MAX_HELD_BYTES / 2) <= HttpLimits.MAX_HELD_BYTES;
                if (newBytes > HttpLimits.SMALL_BYTES && !fits) return false;
                totalBytes = others + newBytes;
                bytes = newBytes;
                return true;
            }
        }
    }

    static HttpError noRoom() {
        return new HttpError(
                503,
                "overloaded",
                "The broker holds " + (HttpLimits.MAX_HELD_BYTES >> 20)
                        + " MiB of requests and replies. Try again shortly.");
    }

    /** Not a 503, which says that nothing was stored and has the client send it again. */
    static HttpError noRoomForOutcome() {
        return new HttpError(
                504,
                "outcome_unknown",
                "The request may have taken effect, but the broker holds " + (HttpLimits.MAX_HELD_BYTES >> 20)
                        + " MiB of requests and replies and has no room for its reply."
                        + " Sending records again may store them twice.");
    }
}
