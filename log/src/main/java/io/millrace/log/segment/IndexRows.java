package io.millrace.log.segment;

import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;

/** A stretch of a segment's index: every so many bytes a boundary, and each abort, in the order of the log. */
record IndexRows(Rows<Boundary> boundaries, Rows<Abort> aborts) {
    static final IndexRows NONE = new IndexRows(Rows.NO_BOUNDARIES, Rows.NO_ABORTS);

    boolean isEmpty() {
        return boundaries.isEmpty() && aborts.isEmpty();
    }

    int sizeBytes() {
        return (boundaries.size() + aborts.size()) * 3 * Long.BYTES;
    }

    IndexRows plus(Boundary row) {
        return new IndexRows(boundaries.plus(row.offset(), row.position(), row.maxTimestamp()), aborts);
    }

    IndexRows plus(Abort row) {
        return new IndexRows(boundaries, aborts.plus(row.producerId(), row.firstOffset(), row.markerOffset()));
    }

    IndexRows plusRead(ByteBuffer input) throws DamagedFile {
        return new IndexRows(boundaries.plusRead(input), aborts.plusRead(input));
    }

    IndexRows concat(IndexRows more) {
        return new IndexRows(boundaries.concat(more.boundaries), aborts.concat(more.aborts));
    }

    IndexRows without(IndexRows prefix) {
        IndexRows rest = new IndexRows(boundaries.drop(prefix.boundaries.size()), aborts.drop(prefix.aborts.size()));
        return rest.isEmpty() ? NONE : rest;
    }

    /** The rows that still hold when the segment ends at the given position and offset. */
    IndexRows upTo(long position, long endOffset) {
        return new IndexRows(
                boundaries.takeWhile(row -> row.position() <= position),
                aborts.takeWhile(row -> row.markerOffset() < endOffset));
    }

    void writeTo(DataOutput output) throws IOException {
        boundaries.writeTo(output);
        aborts.writeTo(output);
    }
}
