package io.millrace.coordinator.metadata.record;

import io.millrace.coordinator.store.StoreEntry;
import java.nio.ByteBuffer;

/**
 * Exists for as long as a topic has {@code remote.storage.enable}.
 *
 * <p>After a restore or a recovery of the metadata, only the bucket knows what it holds. The leader of such an
 * <em>inherited</em> partition takes the newest manifest there for its first pointer, and serves nothing until then.
 *
 * @param tierId names the topic's folder in the bucket. Turning remote storage off and on again makes a new one
 * @param inheritedPartitions how many partitions are inherited. Those added later are not
 * @param epochFloor above every leader epoch that the inherited partitions have in the bucket
 * @param isRestored whether another cluster wrote them, whose producer ids name other producers
 */
public record TieredTopic(String tierId, int inheritedPartitions, int epochFloor, boolean isRestored) {
    public static final String SETTING = "remote.storage.enable";

    public static boolean isAskedBy(Topic topic) {
        return Boolean.parseBoolean(topic.configs().get(SETTING));
    }

    public ByteBuffer encode() {
        return new ValueWriter()
                .text(tierId)
                .number(inheritedPartitions)
                .number(epochFloor)
                .flag(isRestored)
                .finish();
    }

    public static TieredTopic decode(StoreEntry entry) {
        var in = new ValueReader(entry);
        return new TieredTopic(in.text(), in.integer(), in.integer(), in.flag());
    }
}
