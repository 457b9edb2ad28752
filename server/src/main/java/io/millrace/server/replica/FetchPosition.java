package io.millrace.server.replica;

/**
 * Where a follower's log stands, as it tells its leader with each fetch.
 *
 * @param cleanedOffset how far it has compacted
 */
public record FetchPosition(long endOffset, int lastBatchEpoch, long startOffset, long cleanedOffset) {
    static final FetchPosition UNKNOWN = new FetchPosition(-1, -1, -1, 0);
}
