package io.millrace.coordinator.group.offset;

/** A transactional producer, in one of its epochs. */
public record Producer(long id, short epoch) {}
