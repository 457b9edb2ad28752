package io.millrace.server.common;

/** The epochs in a ShareFetch or ShareAcknowledge that do not count a session's requests. */
public final class ShareSessionEpoch {
    public static final int OPEN = 0;
    public static final int CLOSE = -1;

    /**
     * Millrace's own, for the HTTP API. Such a ShareFetch locks records for whoever shows their receipt or, if it asks for
     * none, only waits until there are some. Such a ShareAcknowledge names one delivery in each batch, and gets an answer
     * for each.
     */
    public static final int NO_SESSION = -10_000;

    private ShareSessionEpoch() {}
}
