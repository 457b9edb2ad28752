package io.millrace.server.replica.tier;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.segment.FileFrame;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The topics in the bucket. Each has records that describe it or say that it was deleted, and the one with the highest version
 * counts, so a write that lands late changes nothing. Its methods block.
 */
public record BucketCatalog(Bucket bucket) {
    private static final String TOPICS = "v1/topics/";
    private static final String DATA = "v1/data/";
    private static final Pattern KEY = Pattern.compile(TOPICS + "([^/]+)/(\\d{9}-\\d{19})\\.(topic|deleted)");
    private static final int OBJECTS_PER_PURGE = 1000;

    /** One record. Its version is the owner's sequence number and the position in that cluster's metadata. */
    public record Entry(String key, String tierId, String version, boolean isDeletion) {}

    public RemoteFolder folder(String tierId, int partition) {
        return new RemoteFolder(bucket, DATA + tierId + "/" + partition + "/");
    }

    /** The topics that have not been deleted, by tier id. */
    public List<Entry> topics() throws IOException {
        return newest(entries(TOPICS)).stream()
                .filter(entry -> !entry.isDeletion())
                .toList();
    }

    public Optional<RemoteTopic> find(String tierId) throws IOException {
        for (Entry entry : newest(entries(TOPICS + tierId + "/"))) {
            if (!entry.isDeletion()) return Optional.of(read(entry));
        }
        return Optional.empty();
    }

    public RemoteTopic read(Entry entry) throws IOException {
        return FileFrame.read(
                bucket.get(entry.key()),
                Path.of(entry.key()),
                content -> RemoteTopic.readFrom(entry.tierId(), content));
    }

    void describe(RemoteTopic topic, BucketOwners.Claim owner, long position) throws IOException {
        bucket.put(keyOf(topic.tierId(), owner, position, "topic"), FileFrame.of(topic::writeTo));
    }

    /** This record stays, or a restore could bring the topic back from a write that landed late. */
    void markDeleted(String tierId, BucketOwners.Claim owner, long position) throws IOException {
        bucket.put(keyOf(tierId, owner, position, "deleted"), FileFrame.of(output -> {}));
        removeOutdated(entries(TOPICS + tierId + "/"));
    }

    /** Removes some of a deleted topic's objects. Returns whether that was the last of them. */
    boolean purge(String tierId) throws IOException {
        List<String> keys = bucket.list(DATA + tierId + "/", OBJECTS_PER_PURGE);
        for (String key : keys) bucket.delete(key);
        return keys.size() < OBJECTS_PER_PURGE;
    }

    /** Removes the records that later ones have replaced. Returns the tier ids of the deleted topics. */
    List<String> tidy() throws IOException {
        List<Entry> entries = entries(TOPICS);
        removeOutdated(entries);
        return newest(entries).stream()
                .filter(Entry::isDeletion)
                .map(Entry::tierId)
                .toList();
    }

    private void removeOutdated(List<Entry> entries) throws IOException {
        Set<Entry> kept = Set.copyOf(newest(entries));
        for (Entry entry : entries) {
            if (!kept.contains(entry)) bucket.delete(entry.key());
        }
    }

    private List<Entry> entries(String prefix) throws IOException {
        return bucket.list(prefix).stream()
                .map(KEY::matcher)
                .filter(Matcher::matches)
                .map(key -> new Entry(
                        key.group(), key.group(1), key.group(2), key.group(3).equals("deleted")))
                .toList();
    }

    private static Collection<Entry> newest(List<Entry> entries) {
        Map<String, Entry> newest = new TreeMap<>();
        for (Entry entry : entries)
            newest.merge(entry.tierId(), entry, BinaryOperator.maxBy(Comparator.comparing(Entry::version)));
        return newest.values();
    }

    private static String keyOf(String tierId, BucketOwners.Claim owner, long position, String kind) {
        return String.format(Locale.ROOT, "%s%s/%09d-%019d.%s", TOPICS, tierId, owner.sequence(), position, kind);
    }
}
