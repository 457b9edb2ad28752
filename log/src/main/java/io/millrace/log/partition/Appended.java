package io.millrace.log.partition;

/**
 * Where a batch is stored.
 *
 * @param endOffset exclusive
 * @param appendTimeMs the time that the broker gave its records, or -1 if they keep their producer's
 */
public record Appended(long baseOffset, long endOffset, long appendTimeMs) {}
