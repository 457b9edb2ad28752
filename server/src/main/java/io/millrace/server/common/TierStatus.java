package io.millrace.server.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.jspecify.annotations.Nullable;

/**
 * What only a partition's leader knows of its remote storage. A ListOffsets request asks for it with an empty tagged field,
 * and each partition's answer has it under the same tag.
 */
public record TierStatus(
        long localStartOffset,
        long localBytes,
        long lagBytes,
        long lagMs,
        @Nullable String lastError) {
    private static final int TAG = 10_030;

    public static void askFor(List<RawTaggedField> fields) {
        fields.add(new RawTaggedField(TAG, new byte[0]));
    }

    public static boolean isAskedFor(List<RawTaggedField> fields) {
        return fields.stream().anyMatch(field -> field.tag() == TAG);
    }

    public static Optional<TierStatus> read(List<RawTaggedField> fields) {
        return fields.stream().filter(field -> field.tag() == TAG).findFirst().map(field -> {
            ByteBuffer in = ByteBuffer.wrap(field.data());
            return new TierStatus(
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.getLong(),
                    in.hasRemaining() ? UTF_8.decode(in).toString() : null);
        });
    }

    public void write(List<RawTaggedField> fields) {
        byte[] error = lastError == null ? new byte[0] : lastError.getBytes(UTF_8);
        ByteBuffer out = ByteBuffer.allocate(4 * Long.BYTES + error.length);
        fields.add(new RawTaggedField(
                TAG,
                out.putLong(localStartOffset)
                        .putLong(localBytes)
                        .putLong(lagBytes)
                        .putLong(lagMs)
                        .put(error)
                        .array()));
    }
}
