package io.millrace.log.model;

/**
 * What a broker knows of a partition's remote segments without asking the bucket.
 *
 * @param manifest its name, or empty if there is none
 * @param startEpoch the leader epoch at {@code startOffset}, or -1
 * @param endOffset the offset after the last segment, or {@code startOffset} if there is no segment
 * @param lastEpoch the leader epoch of the last batch, or -1
 * @param newestMs the time by which retention removes all of the segments
 * @param firstSizeBytes of the oldest segment
 * @param firstNewestMs the time by which retention removes the oldest segment
 */
public record ManifestSummary(
        String manifest,
        long startOffset,
        int startEpoch,
        long endOffset,
        int lastEpoch,
        long sizeBytes,
        long maxTimestamp,
        long newestMs,
        long firstSizeBytes,
        long firstNewestMs) {
    public static final ManifestSummary NONE = new ManifestSummary("", 0, -1, 0, -1, 0, -1, -1, 0, -1);
}
