package io.millrace.coordinator.group.model;

import io.millrace.coordinator.group.record.GroupRecord;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.runtime.ResettableTimer;
import io.millrace.coordinator.runtime.ShardContext;
import java.util.UUID;
import java.util.function.LongPredicate;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;

/** The settings, metadata and log that the groups of one partition share. */
public record GroupContext(
        ShardContext<GroupRecord> term,
        Supplier<GroupSettings> currentSettings,
        Supplier<MetadataImage> images,
        RandomGenerator random,
        LongPredicate room) {
    private static final int MAX_ID_PREFIX_CODE_POINTS = 255;

    /** Whether the broker has the memory for groups to grow by this much. */
    public boolean hasRoomFor(long bytes) {
        return room.test(bytes);
    }

    public GroupSettings settings() {
        return currentSettings.get();
    }

    public MetadataImage image() {
        return images.get();
    }

    public void write(GroupRecord record) {
        term.write(record);
    }

    public long nowEpochMs() {
        return term.nowEpochMs();
    }

    public ResettableTimer deadline(Runnable onExpiry) {
        return new ResettableTimer(term, onExpiry);
    }

    public ConsumerSettings consumerSettings(String groupId) {
        return settings().consumer().overriddenBy(image().configs(ConfigScope.group(groupId)));
    }

    public ShareSettings shareSettings(String groupId) {
        return settings().share().overriddenBy(image().configs(ConfigScope.group(groupId)));
    }

    public StreamsSettings streamsSettings(String groupId) {
        return settings().streams().overriddenBy(image().configs(ConfigScope.group(groupId)));
    }

    /** Starts with the member's instance or client id, by which operators, and some assignors, know it. */
    public String newMemberId(String prefix) {
        var id = new StringBuilder();
        prefix.codePoints().limit(MAX_ID_PREFIX_CODE_POINTS).forEach(id::appendCodePoint);
        return id.append('-')
                .append(new UUID(random.nextLong(), random.nextLong()))
                .toString();
    }
}
