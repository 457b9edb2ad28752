package io.millrace.coordinator.store;

import java.nio.ByteBuffer;
import java.util.List;

/** Writes that land together, and only if every guard holds. No two writes may touch one key. */
public record Transaction(List<Guard> guards, List<Write> writes) {
    /** The most guards, and the most writes, that etcd takes by default. */
    public static final int MAX_OPERATIONS = 128;

    /** The most bytes of keys and values, with room to spare under etcd's default request limit. */
    public static final int MAX_BYTES = 1 << 20;

    public Transaction {
        guards = List.copyOf(guards);
        writes = List.copyOf(writes);
        if (guards.size() > MAX_OPERATIONS || writes.size() > MAX_OPERATIONS) {
            throw new IllegalArgumentException(guards.size() + " guards and " + writes.size() + " writes are too many");
        }
    }

    /** Holds if the key was last written at {@code revision}, or does not exist and that is {@link #ABSENT}. */
    public record Guard(String key, long revision) {
        public static final long ABSENT = 0;
    }

    public sealed interface Write {}

    /** A put under a lease that is gone fails the commit. */
    public record Put(String key, ByteBuffer value, long leaseId) implements Write {
        public Put(String key, ByteBuffer value) {
            this(key, value, Entry.NO_LEASE);
        }
    }

    public record Delete(String key) implements Write {}

    public record DeletePrefix(String prefix) implements Write {}
}
