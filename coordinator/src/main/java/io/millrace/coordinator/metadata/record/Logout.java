package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;

/** An HTTP session that its user ended before it expired. */
public record Logout(String sessionId, String user, long expiryMs) {
    public ByteBuffer encode() {
        return new ValueWriter().text(user).number(expiryMs).finish();
    }

    public static Logout decode(StoreEntry entry) {
        var in = new ValueReader(entry);
        return new Logout(entry.key().substring(Keys.LOGOUTS.length()), in.text(), in.number());
    }
}
