package io.millrace.log.partition;

/**
 * A log ready for use, and what its folder says of it.
 *
 * @param namedStartOffset the offset that the folder's start file is named after, or 0
 * @param hasGaps whether the folder says that offsets may have gaps
 * @param needsCheckpoint whether the log differs from its checkpoint
 */
record Recovered(
        LogState state,
        long recoveryPoint,
        Swap lastSwap,
        long namedStartOffset,
        boolean hasGaps,
        boolean needsCheckpoint) {}
