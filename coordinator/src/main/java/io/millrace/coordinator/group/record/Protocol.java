package io.millrace.coordinator.group.record;

import java.util.List;

/** One way of sharing out work that a classic member offers, such as an assignor with the member's subscription. */
public record Protocol(String name, Blob metadata) {
    /** Empty if the protocol is not among them. */
    public static Blob metadataOf(List<Protocol> protocols, String name) {
        return protocols.stream()
                .filter(protocol -> protocol.name.equals(name))
                .findFirst()
                .map(Protocol::metadata)
                .orElse(Blob.EMPTY);
    }

    public static long sizeBytes(List<Protocol> protocols) {
        return protocols.stream()
                .mapToLong(protocol -> (long) protocol.name.length() + protocol.metadata.sizeBytes())
                .sum();
    }
}
