package io.millrace.coordinator.group.record;

/** Estimates of the heap, in bytes, that each thing takes besides its text. */
public final class HeapEstimates {
    public static final int GROUP = 768;
    public static final int MEMBER = 768;

    /** A topic or protocol that a member names. */
    public static final int NAME = 96;

    /** A partition that a member of a KIP-848 group holds. */
    public static final int PARTITION = 128;

    /** A task that a member of a Streams group is to have, with its place among those that members hold. */
    public static final int TASK = 384;

    public static final int OFFSET = 256;
    public static final int SHARE_PARTITION = 512;

    private HeapEstimates() {}
}
