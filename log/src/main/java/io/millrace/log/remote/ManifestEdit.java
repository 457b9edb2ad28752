package io.millrace.log.remote;

import io.millrace.log.checkpoint.LeaderEpochCache;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.partition.TieredLog;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** One attempt to write a partition's next manifest. Its methods block. Nothing counts until the caller commits the result. */
public final class ManifestEdit {
    /** How large the parts are. Readers take any size. */
    public record Layout(int blockBytes, int segmentsPerPage) {
        /** A block and its array's header fit in 4 MiB of the collector's regions. */
        public static final Layout DEFAULT = new Layout((4 << 20) - 64, 64);
    }

    /** The new manifest, and the objects that are no longer needed once it is committed. */
    public record Result(Manifest manifest, ManifestSummary summary, List<String> garbage) {}

    private final RemoteFolder folder;
    private final Stamp stamp;
    private final Layout layout;
    private final List<Extent> extents;
    private final List<String> garbage = new ArrayList<>();
    private long startOffset;
    private LeaderEpochCache epochs;

    /** @param committed the name of the manifest to start from, or empty */
    public ManifestEdit(RemoteFolder folder, String committed, Stamp stamp, Layout layout) throws IOException {
        this.folder = folder;
        this.stamp = stamp;
        this.layout = layout;
        Manifest base = folder.manifest(committed);
        extents = new ArrayList<>(base.extents());
        startOffset = base.startOffset();
        epochs = base.epochs();
        if (!committed.isEmpty()) garbage.add(committed);
    }

    /**
     * Drops the segments below {@code offset}, and then those that retention removes.
     *
     * @param expiredBeforeMs a segment goes if its time is earlier
     * @param excessBytes a segment goes if it fits in what is left of this
     */
    public void trim(long offset, long expiredBeforeMs, long excessBytes) throws IOException {
        startOffset = Math.max(startOffset, offset);
        int dropped = 0;
        while (dropped < extents.size()) {
            Extent first = extents.get(dropped);
            if (first.isPage()) {
                extents.addAll(dropped + 1, folder.segmentsOf(first));
            } else if (first.endOffset() <= startOffset
                    || first.newestMs() < expiredBeforeMs
                    || first.sizeBytes() <= excessBytes) {
                excessBytes -= first.sizeBytes();
                startOffset = Math.max(startOffset, first.endOffset());
            } else {
                break;
            }
            garbage.add(first.name());
            dropped++;
        }
        extents.subList(0, dropped).clear();
        epochs = extents.isEmpty() ? LeaderEpochCache.NONE : epochs.from(startOffset);
    }

    /** Uploads the range, unless it has been trimmed away. */
    public void append(PartitionLog log, TieredLog.Range range) throws IOException {
        if (range.endOffset() <= startOffset) return;
        String name = RemoteFolder.SEGMENTS + stamp;
        try (var upload = new SegmentUpload(epochs)) {
            Extent segment = upload.prepare(name, log, range, layout.blockBytes());
            folder.bucket().put(folder.prefix() + name, upload);
            // The end of the object shows that the store has all of it, and that this broker may read it.
            folder.producers(segment);
            extents.add(segment);
            epochs = upload.epochs();
        }
        pageOut();
    }

    public Result write() throws IOException {
        var manifest = new Manifest(startOffset, epochs, List.copyOf(extents));
        String name = RemoteFolder.MANIFESTS + stamp;
        folder.put(name, manifest::writeTo);
        return new Result(manifest, manifest.summary(name), garbage);
    }

    /** Moves the segments before the last into a page, once there are enough. The first stays too. */
    private void pageOut() throws IOException {
        int last = extents.size() - 1;
        int from = last - layout.segmentsPerPage();
        if (from < 1 || extents.subList(from, last).stream().anyMatch(Extent::isPage)) return;
        List<Extent> paged = List.copyOf(extents.subList(from, last));
        String name = RemoteFolder.PAGES + stamp;
        folder.put(name, output -> Extent.writeAll(paged, output));
        extents.subList(from, last).clear();
        extents.add(from, Extent.pageOf(name, paged));
    }
}
