package io.millrace.server.common;

import static io.millrace.coordinator.runtime.FieldEncoding.FLEXIBLE;

import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.kafka.common.protocol.types.RawTaggedField;

/**
 * How many of one partition's jobs are in each state, for one share group. They go in a tagged field of the reply to a
 * DescribeShareGroupOffsets that has the same tag.
 *
 * @param waiting never delivered, or {@link #UNKNOWN}. It counts offsets, so transaction markers too.
 * @param retrying delivered before, and to be delivered again
 * @param archiving given up, with the dead letter still to be written
 * @param expired removed from the log before they were settled
 * @param oldestOffset of the first that is not settled, or -1
 * @param isAtLimit whether so many are unsettled that no new one is read
 * @param recentDead with their delivery counts
 */
public record QueueFigures(
        long waiting,
        long inFlight,
        long retrying,
        long archiving,
        long dead,
        long expired,
        long oldestOffset,
        boolean isAtLimit,
        List<Range<Integer>> recentDead) {
    public static final long UNKNOWN = -1;

    private static final int TAG = 10_000;

    /** The tag of a request, which gets {@link #recentDead} only if it asks. */
    public static RawTaggedField askedFor(boolean withDead) {
        return new RawTaggedField(TAG, new byte[] {(byte) (withDead ? 1 : 0)});
    }

    public QueueFigures withoutRecentDead() {
        return new QueueFigures(
                waiting, inFlight, retrying, archiving, dead, expired, oldestOffset, isAtLimit, List.of());
    }

    public RawTaggedField toField() {
        var out = new FieldWriter(FLEXIBLE);
        LongStream.of(waiting, inFlight, retrying, archiving, dead, expired, oldestOffset, isAtLimit ? 1 : 0)
                .forEach(out::varlong);
        ByteBuffer bytes = out.array(
                        recentDead,
                        (item, range) -> item.varlong(range.first())
                                .varlong(range.last())
                                .varint(range.value()))
                .finish();
        byte[] data = new byte[bytes.remaining()];
        bytes.get(data);
        return new RawTaggedField(TAG, data);
    }

    public static Optional<QueueFigures> among(List<RawTaggedField> fields) {
        return fields.stream()
                .filter(field -> field.tag() == TAG)
                .findFirst()
                .map(field -> new FieldReader(FLEXIBLE, ByteBuffer.wrap(field.data())))
                .map(in -> new QueueFigures(
                        in.varlong(),
                        in.varlong(),
                        in.varlong(),
                        in.varlong(),
                        in.varlong(),
                        in.varlong(),
                        in.varlong(),
                        in.varlong() == 1,
                        in.array(item -> new Range<>(item.varlong(), item.varlong(), item.varint()))));
    }
}
