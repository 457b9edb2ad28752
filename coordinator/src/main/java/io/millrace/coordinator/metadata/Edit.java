package io.millrace.coordinator.metadata;

import io.millrace.coordinator.store.Transaction;
import java.util.List;

/** A transaction and the answer that holds if it commits. */
public record Edit<T>(Transaction transaction, T result) {
    /** An answer that needs nothing from the store. */
    public static <T> Edit<T> none(T result) {
        return new Edit<>(new Transaction(List.of(), List.of()), result);
    }
}
