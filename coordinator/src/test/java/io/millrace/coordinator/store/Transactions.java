package io.millrace.coordinator.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;

/** Short ways to write a transaction in a test. */
public final class Transactions {
    private Transactions() {}

    public static Transaction.Put put(String key, String value) {
        return put(key, value, Entry.NO_LEASE);
    }

    public static Transaction.Put put(String key, String value, long leaseId) {
        return new Transaction.Put(key, ByteBuffer.wrap(value.getBytes(UTF_8)), leaseId);
    }

    public static Transaction writing(Transaction.Write... writes) {
        return new Transaction(List.of(), List.of(writes));
    }

    public static Transaction guarded(String key, long revision, Transaction.Write... writes) {
        return new Transaction(List.of(new Transaction.Guard(key, revision)), List.of(writes));
    }

    public static long revisionOf(Outcome outcome) {
        return ((Outcome.Committed) outcome).revision();
    }
}
