package io.millrace.coordinator.metadata.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.record.Keys;
import io.millrace.coordinator.metadata.record.StoreGeneration;
import io.millrace.coordinator.store.StoreChange;
import io.millrace.coordinator.store.StoreEntry;
import io.millrace.coordinator.store.StoreTransaction;
import io.millrace.coordinator.store.StoreTransaction.Guard;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Enough of an image to tell whether a later one comes from the same history. The store's own revision cannot tell: other
 * programs' writes, or a restore, can carry a rolled-back store past any number.
 *
 * <p>In the same history each key is as it was, or was written after {@code revision}, or was deleted. So a key that has any
 * other revision reveals a rollback, as does a missing key of a kind that is never deleted. The keys remembered are those
 * that changed last, since any rollback undoes the last change, and a few that are never deleted.
 *
 * <pre>era:4 eraId:16 revision:8 count:4 (length:4 key revision:8)...</pre>
 *
 * @param keys each with the revision that it had, the most recently changed last
 */
public record SeenRevisions(StoreGeneration generation, long revision, List<Guard> keys) {
    public static final SeenRevisions NONE = new SeenRevisions(StoreGeneration.FIRST, 0, List.of());

    private static final int MAX_KEYS = 32;
    private static final Set<String> NEVER_DELETED =
            Set.of(Keys.SETTING_EDITS, Keys.ACL_EDITS, Keys.PRODUCER_IDS, Keys.WITNESSES);

    public long position() {
        return generation.position(revision);
    }

    /** What this broker has seen once it has followed {@code delta} too. */
    public SeenRevisions after(MetadataDelta delta, int nodeId) {
        List<String> oldestFirst = new ArrayList<>();
        keys.forEach(key -> oldestFirst.add(key.key()));
        last(delta.changes()).forEach(change -> oldestFirst.add(change.key()));
        oldestFirst.addAll(List.of(Keys.SETTING_EDITS, Keys.ACL_EDITS, Keys.PRODUCER_IDS, Keys.WITNESSES + nodeId));
        Set<String> distinct = new LinkedHashSet<>();
        for (String key : oldestFirst) {
            distinct.remove(key);
            distinct.add(key);
        }
        MetadataImage image = delta.after();
        return new SeenRevisions(
                image.generation(),
                image.revision(),
                last(List.copyOf(distinct)).stream().map(image::unchanged).toList());
    }

    /** A key which shows that the image lacks a change that was seen. Empty for another store generation. */
    public Optional<String> undoneIn(MetadataImage image) {
        if (!image.generation().equals(generation)) return Optional.empty();
        return keys.stream()
                .filter(seen -> isUndone(seen, image))
                .map(Guard::key)
                .findFirst();
    }

    /** The same for a broker that has kept running, and so remembers every key. */
    public static Optional<String> undoneBy(MetadataDelta delta) {
        if (!delta.before().generation().equals(delta.after().generation())) return Optional.empty();
        long seenThrough = delta.before().revision();
        return delta.changes().stream()
                .filter(change -> change instanceof StoreEntry entry && entry.revision() <= seenThrough)
                .map(StoreChange::key)
                .findFirst();
    }

    public void writeTo(DataOutput out) throws IOException {
        out.writeInt(generation.number());
        out.writeLong(generation.id().getMostSignificantBits());
        out.writeLong(generation.id().getLeastSignificantBits());
        out.writeLong(revision);
        out.writeInt(keys.size());
        for (Guard key : keys) {
            byte[] name = key.key().getBytes(UTF_8);
            out.writeInt(name.length);
            out.write(name);
            out.writeLong(key.revision());
        }
    }

    public static SeenRevisions readFrom(DataInput in) throws IOException {
        var generation = new StoreGeneration(in.readInt(), new UUID(in.readLong(), in.readLong()));
        long revision = in.readLong();
        List<Guard> keys = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            int length = in.readInt();
            if (length < 0 || length > StoreTransaction.MAX_BYTES)
                throw new IOException("a key has " + length + " bytes");
            byte[] name = new byte[length];
            in.readFully(name);
            keys.add(new Guard(new String(name, UTF_8), in.readLong()));
        }
        return new SeenRevisions(generation, revision, List.copyOf(keys));
    }

    private boolean isUndone(Guard seen, MetadataImage image) {
        long present = image.unchanged(seen.key()).revision();
        if (present == seen.revision() || present > revision) return false;
        return present != Guard.ABSENT || !mayBeDeleted(seen.key(), image);
    }

    /** A partition's record, or a block of them, goes only with its topic. */
    private static boolean mayBeDeleted(String key, MetadataImage image) {
        String kind = Keys.kindOf(key);
        if (!kind.equals(Keys.PARTITIONS) && !kind.equals(Keys.PARTITION_BLOCKS)) return !NEVER_DELETED.contains(kind);
        return image.topic(Keys.parsePartition(key.substring(kind.length())).topicId())
                .isEmpty();
    }

    private static <T> List<T> last(List<T> items) {
        return items.subList(Math.max(0, items.size() - MAX_KEYS), items.size());
    }
}
