package io.millrace.server.link.sync;

import io.millrace.coordinator.metadata.record.LinkFinding;
import java.util.List;

/** How many things of one kind the source has for a link, and what became of them. */
record Copied(int count, List<LinkFinding> findings) {
    static final Copied NOTHING = new Copied(0, List.of());
}
