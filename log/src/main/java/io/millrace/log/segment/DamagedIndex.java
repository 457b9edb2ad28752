package io.millrace.log.segment;

/** A segment's index file is missing or wrong. It can be rebuilt from the segment. */
public final class DamagedIndex extends DamagedFile {
    private final transient SegmentFile segmentFile;

    DamagedIndex(SegmentFile segmentFile) {
        super(segmentFile.indexPath() + " is missing or damaged");
        this.segmentFile = segmentFile;
    }

    public SegmentFile segmentFile() {
        return segmentFile;
    }
}
