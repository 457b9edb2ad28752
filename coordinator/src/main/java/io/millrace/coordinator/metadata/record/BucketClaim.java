package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;
import java.util.UUID;

/**
 * How the cluster knows its own prefix in a bucket. The token is random, since two clusters can be given the same id.
 *
 * @param isWritten whether the token is known to have reached the bucket
 */
public record BucketClaim(UUID token, boolean isWritten) {
    public ByteBuffer encode() {
        return new ValueWriter().uuid(token).flag(isWritten).finish();
    }

    public static BucketClaim decode(StoreEntry entry) {
        var in = new ValueReader(entry);
        return new BucketClaim(in.uuid(), in.flag());
    }
}
