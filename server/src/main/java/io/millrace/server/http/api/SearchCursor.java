package io.millrace.server.http.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import io.millrace.server.client.search.SearchRange;
import io.millrace.server.http.json.Value;
import io.millrace.server.http.reply.HttpError;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import org.apache.kafka.common.Uuid;

/**
 * Where a search goes on. The client holds it, so any broker can take the next step.
 *
 * @param totalOffsets how many the search began with
 */
record SearchCursor(long totalOffsets, List<SearchRange> ranges) {
    private static final int FORMAT = 1;

    static SearchCursor startingWith(List<SearchRange> ranges) {
        return new SearchCursor(SearchRange.sizeOf(ranges), ranges);
    }

    String encode(Topic topic) {
        ByteBuffer bytes = new FieldWriter(FieldEncoding.FLEXIBLE)
                .int8(FORMAT)
                .uuid(topic.id())
                .int64(totalOffsets)
                .array(
                        ranges,
                        (out, range) -> out.varint(range.partition().index())
                                .int64(range.startOffset())
                                .int64(range.endOffsetExclusive())
                                .int64(range.rank()))
                .finish();
        return UTF_8.decode(Base64.getUrlEncoder().withoutPadding().encode(bytes))
                .toString();
    }

    static SearchCursor decode(Value text, Topic topic) {
        Uuid topicId;
        SearchCursor cursor;
        try {
            var in = new FieldReader(
                    FieldEncoding.FLEXIBLE,
                    ByteBuffer.wrap(Base64.getUrlDecoder().decode(text.text())));
            if (in.int8() != FORMAT) throw malformed(text);
            topicId = in.uuid();
            cursor = new SearchCursor(
                    in.int64(),
                    in.array(range -> new SearchRange(
                            new TopicPartition(topic.name(), range.varint()),
                            range.int64(),
                            range.int64(),
                            range.int64())));
        } catch (RuntimeException unreadable) {
            throw malformed(text);
        }
        if (!topicId.equals(topic.id()))
            throw text.invalid("is of another topic, or of an earlier one with this name. Search again without it.");
        long sound = cursor.ranges.stream()
                .filter(range -> topic.hasPartition(range.partition().index())
                        && range.startOffset() >= 0
                        && range.endOffsetExclusive() >= 0)
                .map(SearchRange::partition)
                .distinct()
                .count();
        if (sound < cursor.ranges.size()) throw malformed(text);
        return cursor;
    }

    private static HttpError malformed(Value text) {
        return text.mustBe("the cursor of a search's reply, as it came");
    }
}
