package io.millrace.log.batch;

/** How hard each codec works when the broker itself compresses. */
public record CompressionLevels(int gzip, int lz4, int zstd) {
    public static final CompressionLevels DEFAULT = new CompressionLevels(-1, 9, 3);
}
