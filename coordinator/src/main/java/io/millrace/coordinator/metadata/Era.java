package io.millrace.coordinator.metadata;

import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * One life of a cluster's store. A recovery, or a move to etcd, begins the next, in a store whose revisions start again.
 *
 * @param id tells apart two recoveries that were made from the same evidence, and so have the same number
 */
public record Era(int number, UUID id) {
    /** The era of a store that names none. */
    public static final Era FIRST = new Era(0, new UUID(0, 0));

    private static final int REVISION_BITS = 40;

    /** Where one of this era's revisions comes in the cluster's whole history: after all of every earlier era's. */
    public long position(long revision) {
        return ((long) number << REVISION_BITS) + revision;
    }

    ByteBuffer encode() {
        return new ValueWriter().number(number).uuid(id).finish();
    }

    static Era read(ValueReader in) {
        return new Era(in.integer(), in.uuid());
    }
}
