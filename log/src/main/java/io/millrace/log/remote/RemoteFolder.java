package io.millrace.log.remote;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.producer.ProducerStateManager;
import io.millrace.log.remote.BlockIndex.Block;
import io.millrace.log.segment.AbortedTxn;
import io.millrace.log.segment.DamagedFile;
import io.millrace.log.segment.FileFrame;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One partition's objects. Every method blocks, and checks what it reads. */
public record RemoteFolder(Bucket bucket, String prefix) {
    static final String MANIFESTS = "manifests/";
    static final String PAGES = "pages/";
    static final String SEGMENTS = "segments/";

    /**
     * What a replica needs to go on from the end of the remote segments.
     *
     * @param aborts those that overlap the last segment, which includes any that is open at its end
     */
    public record EndState(
            long offset, LeaderEpochCache epochs, ProducerStateManager producers, List<AbortedTxn> aborts) {}

    /** The manifest with the highest {@link Stamp}, for a cluster that has no record of the committed one. */
    public ManifestSummary newestManifest() throws IOException {
        Optional<Stamp> newest = names(MANIFESTS).stream()
                .flatMap(name -> Stamp.in(name).filter(stamp -> name.equals(MANIFESTS + stamp)).stream())
                .max(Comparator.naturalOrder());
        if (newest.isEmpty()) return ManifestSummary.NONE;
        String name = MANIFESTS + newest.get();
        return manifest(name).summary(name);
    }

    /** For a manifest that has a segment. */
    public EndState endState(String manifestName) throws IOException {
        Manifest manifest = manifest(manifestName);
        Extent last = manifest.last();
        return new EndState(
                last.endOffset(),
                manifest.epochs(),
                producers(last),
                index(last).aborts());
    }

    /** The objects that are older than a committed manifest and not part of it. See {@link Stamp}. */
    public List<String> orphans(String manifestName) throws IOException {
        Stamp committed = Stamp.in(manifestName).orElseThrow();
        Set<String> needed = new HashSet<>();
        for (Extent extent : manifest(manifestName).extents()) {
            needed.add(extent.name());
            for (Extent segment : segmentsOf(extent)) needed.add(segment.name());
        }
        return names("").stream()
                .filter(name -> !needed.contains(name))
                .filter(name -> Stamp.in(name)
                        .filter(stamp -> stamp.compareTo(committed) < 0)
                        .isPresent())
                .sorted()
                .toList();
    }

    public void delete(String name) throws IOException {
        bucket.delete(prefix + name);
    }

    Manifest manifest(String name) throws IOException {
        return name.isEmpty() ? Manifest.EMPTY : parse(name, bucket.get(prefix + name), Manifest::readFrom);
    }

    List<Extent> segmentsOf(Extent extent) throws IOException {
        return extent.isPage()
                ? parse(extent.name(), bucket.get(prefix + extent.name()), Extent::readAll)
                : List.of(extent);
    }

    BlockIndex index(Extent segment) throws IOException {
        return parse(
                segment.name(),
                bucket.get(prefix + segment.name(), segment.sizeBytes(), segment.indexBytes()),
                BlockIndex::readFrom);
    }

    ProducerStateManager producers(Extent segment) throws IOException {
        ByteBuffer frame = bucket.get(
                prefix + segment.name(), segment.sizeBytes() + segment.indexBytes(), segment.producersBytes());
        return parse(segment.name(), frame, ProducerStateManager::readFrom);
    }

    ByteBuffer block(Extent segment, Block block) throws IOException {
        ByteBuffer bytes = bucket.get(prefix + segment.name(), block.position(), block.sizeBytes());
        if (bytes.remaining() != block.sizeBytes() || FileFrame.checksum(bytes.duplicate()) != block.checksum()) {
            throw damaged(
                    segment.name(),
                    "the " + block.sizeBytes() + " bytes at " + block.position() + ", which end before offset "
                            + block.endOffset() + ", do not match their checksum");
        }
        return bytes;
    }

    void put(String name, FileFrame.Content content) throws IOException {
        bucket.put(prefix + name, FileFrame.of(content));
    }

    private List<String> names(String folder) throws IOException {
        return bucket.list(prefix + folder).stream()
                .map(key -> key.substring(prefix.length()))
                .toList();
    }

    private <T> T parse(String name, ByteBuffer frame, FileFrame.Parser<T> parser) throws IOException {
        try {
            return FileFrame.read(frame, Path.of(prefix + name), parser);
        } catch (DamagedFile damage) {
            throw damaged(name, String.valueOf(damage.getMessage()));
        }
    }

    private DamagedFile damaged(String name, String how) {
        return new DamagedFile(prefix + name + " in " + bucket + " is damaged: " + how + ".");
    }
}
