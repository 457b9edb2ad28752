package io.millrace.coordinator.store;

/** A key was written or removed. */
public sealed interface Change permits Entry, Change.Removal {
    String key();

    record Removal(String key) implements Change {}
}
