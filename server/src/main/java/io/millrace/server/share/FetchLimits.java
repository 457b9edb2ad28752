package io.millrace.server.share;

/**
 * How much a share fetch may still take.
 *
 * @param isExact false if it takes the whole of its last batch, even past {@code maxRecords}
 * @param takesOneBatch whether its first batch may be over {@code maxBytes}
 */
public record FetchLimits(long maxRecords, long maxBytes, boolean isExact, boolean takesOneBatch) {
    FetchLimits after(Grant grant) {
        return new FetchLimits(
                maxRecords - grant.recordCount(), maxBytes - grant.sizeBytes(), isExact, /* takesOneBatch= */ false);
    }
}
