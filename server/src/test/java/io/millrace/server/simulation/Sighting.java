package io.millrace.server.simulation;

import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import java.nio.ByteBuffer;

/**
 * A record as someone found it in a log. Two sightings of one record are equal.
 *
 * @param id the number that a simulated producer gave it, or else a negative digest of what it holds
 * @param key a digest
 * @param producerId of its transaction, or {@link RecordBatch#NO_PRODUCER} outside one
 */
record Sighting(long offset, Kind kind, long id, long key, long producerId, short producerEpoch) {
    enum Kind {
        VALUE,
        TOMBSTONE,
        COMMIT,
        ABORT
    }

    static Sighting of(RecordBatch batch, LogRecord record) {
        ByteBuffer value = record.value();
        Kind kind = value == null ? Kind.TOMBSTONE : Kind.VALUE;
        if (batch.isControl()) kind = batch.marker().isCommit() ? Kind.COMMIT : Kind.ABORT;
        boolean numbered = kind == Kind.VALUE
                && value.remaining() == Long.BYTES
                && record.key().remaining() == 1;
        return new Sighting(
                record.offset(),
                kind,
                numbered ? value.getLong(value.position()) : (digest(value) + record.timestamp()) | Long.MIN_VALUE,
                digest(record.key()),
                batch.isTransactional() ? batch.producerId() : RecordBatch.NO_PRODUCER,
                batch.producerEpoch());
    }

    /** As compaction leaves a committed record. */
    Sighting withoutTransaction() {
        return new Sighting(offset, kind, id, key, RecordBatch.NO_PRODUCER, producerEpoch);
    }

    boolean isMarker() {
        return kind == Kind.COMMIT || kind == Kind.ABORT;
    }

    boolean isTransactional() {
        return producerId != RecordBatch.NO_PRODUCER;
    }

    @Override
    public String toString() {
        return id > 0 ? "record " + id : kind + " " + Long.toHexString(id);
    }

    private static long digest(ByteBuffer bytes) {
        long digest = 1;
        if (bytes == null) return digest;
        for (int at = bytes.position(); at < bytes.limit(); at++)
            digest = (digest ^ bytes.get(at)) * 0x100000001B3L + 1;
        return digest;
    }
}
