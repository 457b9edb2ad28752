package io.millrace.log.journal;

/**
 * The sizes of a journal.
 *
 * @param maxEntryBytes a log with more than this to sync syncs its own segment, and so writes those bytes only once
 * @param writebackBytes a log that has journaled this much syncs its segment in the background. The journal's next sync
 *     may have to wait for that, so it is kept short
 */
public record JournalLimits(int fileBytes, int maxFiles, int maxEntryBytes, int writebackBytes) {
    public static final JournalLimits DEFAULT = new JournalLimits(16 << 20, 32, 64 << 10, 1 << 20);

    /** The most that one sync of the journal covers. */
    int roundBytes() {
        return Math.max(fileBytes / 8, JournalEntry.sizeOf(maxEntryBytes));
    }

    /** How far a new file is filled with zeros ahead of its entries. */
    int prefillBytes() {
        return fileBytes / 16;
    }
}
