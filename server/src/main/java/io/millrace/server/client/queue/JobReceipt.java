package io.millrace.server.client.queue;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.group.model.GroupNames;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/** Names one delivery of one job to a worker over HTTP. It is no credential: using it takes the rights that receiving does. */
public record JobReceipt(String groupId, TopicIdPartition partition, long offset, long stateEpoch, int deliveryCount) {
    private static final byte VERSION = 1;
    private static final int FIXED_BYTES = 2 + 4 * Long.BYTES + Integer.BYTES;

    /** Safe in a URL, a shell word and a JSON string. */
    public String encode() {
        byte[] group = groupId.getBytes(UTF_8);
        ByteBuffer bytes = ByteBuffer.allocate(FIXED_BYTES + group.length)
                .put(VERSION)
                .putLong(partition.topicId().getMostSignificantBits())
                .putLong(partition.topicId().getLeastSignificantBits())
                .putInt(partition.partition())
                .putLong(offset)
                .putLong(stateEpoch)
                .put((byte) deliveryCount)
                .put(group);
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes.array());
    }

    public static Optional<JobReceipt> decode(String text) {
        ByteBuffer bytes;
        try {
            bytes = ByteBuffer.wrap(Base64.getUrlDecoder().decode(text.strip()));
        } catch (IllegalArgumentException notBase64) {
            return Optional.empty();
        }
        if (bytes.remaining() <= FIXED_BYTES || bytes.get() != VERSION) return Optional.empty();
        var partition = new TopicIdPartition(new Uuid(bytes.getLong(), bytes.getLong()), bytes.getInt());
        long offset = bytes.getLong();
        long stateEpoch = bytes.getLong();
        int deliveryCount = bytes.get();
        return Optional.of(new JobReceipt(UTF_8.decode(bytes).toString(), partition, offset, stateEpoch, deliveryCount))
                .filter(receipt -> offset >= 0 && GroupNames.fits(receipt.groupId()));
    }
}
