package io.millrace.server.replica;

/** What a leader has learnt of one follower in this term. Guarded by the replica's lock. */
final class FollowerProgress {
    /** Where the follower stands with regard to the committed ISR and the leader's own plans for it. */
    enum Standing {
        OUT,
        /** Out, but keeping up. The high watermark waits for it, or under steady load it would never draw level. */
        CLOSING,
        /** Named in an ISR write that may have landed (KIP-497). */
        PROPOSED,
        IN
    }

    private static final int STALLED_FETCHES = 3;

    final int nodeId;
    Standing standing = Standing.OUT;
    FetchPosition position = FetchPosition.UNKNOWN;
    long brokerEpoch = -1;

    private int fruitlessFetches;
    private boolean hasCaughtUp;
    private long caughtUpNs;
    private long lastFetchNs;
    private long leaderEndAtLastFetch = Long.MAX_VALUE;

    FollowerProgress(int nodeId) {
        this.nodeId = nodeId;
    }

    void onFetch(long fetchBrokerEpoch, FetchPosition fetchPosition, long leaderEnd, long nowNs) {
        // A fetch left waiting by an earlier incarnation speaks of a log that may be gone.
        if (fetchBrokerEpoch < brokerEpoch) return;
        if (fetchBrokerEpoch > brokerEpoch && standing != Standing.IN) hasCaughtUp = false;
        brokerEpoch = fetchBrokerEpoch;
        boolean fruitless =
                fetchPosition.endOffset() == position.endOffset() && position.endOffset() < leaderEndAtLastFetch;
        fruitlessFetches = fruitless ? Math.min(fruitlessFetches + 1, STALLED_FETCHES) : 0;
        position = fetchPosition;
        if (position.endOffset() >= leaderEnd) caughtUpAt(nowNs);
        else if (position.endOffset() >= leaderEndAtLastFetch) caughtUpAt(lastFetchNs);
        lastFetchNs = nowNs;
        leaderEndAtLastFetch = leaderEnd;
    }

    /** One that is in sync reads what has just been written, unless it keeps refusing what it is sent. */
    boolean needsCheckedBatches() {
        return standing != Standing.IN || fruitlessFetches == STALLED_FETCHES;
    }

    void caughtUpAt(long timeNs) {
        if (!hasCaughtUp || timeNs - caughtUpNs > 0) caughtUpNs = timeNs;
        hasCaughtUp = true;
    }

    boolean keepsUp(long nowNs, long maxLagNs) {
        return hasCaughtUp && nowNs - caughtUpNs <= maxLagNs;
    }
}
