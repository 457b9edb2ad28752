package io.millrace.server.common;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/**
 * Millrace's additions to Kafka's requests: tagged fields that hold an offset or another number. Absent means 0. Their
 * tags are far above those that Kafka gives out, which count up from 0.
 */
public enum OffsetTag {
    /** In a follower's request, how far it has compacted. In the reply, how far every replica has. */
    CLEANED(10_000),

    /**
     * Tells a follower that is far behind below which offset all batches are older than {@code producer.id.expiration.ms}. A
     * batch's own timestamp cannot say, so without this a new replica would remember every producer that the log ever had.
     */
    PRODUCERS_EXPIRED_BELOW(10_010),

    /** With CORRUPT_MESSAGE, the first offset after the damage. */
    DAMAGE_END(10_011),

    /** In a share request without a session, and its reply: the state epoch in which a record was delivered. */
    STATE_EPOCH(10_030),
    /** Beside it in an acknowledgement: which of the record's deliveries is meant. */
    DELIVERY_COUNT(10_031),
    /** In an OffsetCommit from a link: the time, not an offset, at which it read the offsets at its source. */
    IMPORTED_AT(10_020);

    private final int tag;

    OffsetTag(int tag) {
        this.tag = tag;
    }

    public void write(List<RawTaggedField> fields, long offset) {
        if (offset > 0)
            fields.add(new RawTaggedField(
                    tag, ByteBuffer.allocate(Long.BYTES).putLong(offset).array()));
    }

    public long read(List<RawTaggedField> fields) {
        for (RawTaggedField field : fields) {
            if (field.tag() == tag && field.size() == Long.BYTES)
                return ByteBuffer.wrap(field.data()).getLong();
        }
        return 0;
    }
}
