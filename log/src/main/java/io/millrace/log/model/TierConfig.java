package io.millrace.log.model;

/**
 * The settings of a log that has remote storage. Each limit is -1 if there is none.
 *
 * @param copies {@code remote.log.copy.disable} is not set
 */
public record TierConfig(
        long localRetentionMs, long localRetentionBytes, boolean copies, long copyLagMs, long copyLagBytes) {
    /** Whether a rolled segment of this age, with so many bytes after it, is to be uploaded (KIP-1241). */
    public boolean isUploadDue(long ageMs, long laterBytes) {
        if (!copies) return false;
        if (copyLagMs == 0 || (copyLagMs < 0 && copyLagBytes < 0)) return true;
        return (copyLagMs > 0 && ageMs >= copyLagMs) || (copyLagBytes >= 0 && laterBytes >= copyLagBytes);
    }
}
