package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.GroupContext;
import io.millrace.coordinator.group.record.HeapEstimates;
import io.millrace.coordinator.group.record.TaskId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskOffset;
import org.jspecify.annotations.Nullable;

/**
 * How far each member says that its tasks' state has got. It only guides the assignor and is shown to tools, so it is not
 * stored, and a report that there is no room for is dropped.
 */
final class TaskOffsets {
    private record Report(Map<TaskId, Long> offsets, Map<TaskId, Long> endOffsets) {
        static final Report NONE = new Report(Map.of(), Map.of());

        long weightBytes() {
            return Stream.of(offsets, endOffsets)
                    .flatMap(each -> each.keySet().stream())
                    .mapToLong(id -> HeapEstimates.PARTITION + id.subtopology().length())
                    .sum();
        }
    }

    private final GroupContext context;
    private final Map<String, Report> reports = new HashMap<>();
    private long weightBytes;

    TaskOffsets(GroupContext context) {
        this.context = context;
    }

    void note(StreamsGroupHeartbeatRequestData request) {
        if (request.taskOffsets() == null && request.taskEndOffsets() == null) return;
        Report before = reportOf(request.memberId());
        var report = new Report(
                parse(request.taskOffsets(), before.offsets), parse(request.taskEndOffsets(), before.endOffsets));
        forget(request.memberId());
        long more = report.weightBytes();
        if (weightBytes + more > context.settings().maxMetadataBytes()
                || !context.hasRoomFor(more - before.weightBytes())) return;
        reports.put(request.memberId(), report);
        weightBytes += more;
    }

    void forget(String memberId) {
        weightBytes -= reportOf(memberId).weightBytes();
        reports.remove(memberId);
    }

    Map<TaskId, Long> offsetsOf(String memberId) {
        return reportOf(memberId).offsets;
    }

    Map<TaskId, Long> endOffsetsOf(String memberId) {
        return reportOf(memberId).endOffsets;
    }

    long weightBytes() {
        return weightBytes;
    }

    private Report reportOf(String memberId) {
        return reports.getOrDefault(memberId, Report.NONE);
    }

    private static Map<TaskId, Long> parse(@Nullable List<TaskOffset> sent, Map<TaskId, Long> unchanged) {
        if (sent == null) return unchanged;
        Map<TaskId, Long> offsets = new TreeMap<>();
        sent.forEach(each -> offsets.put(new TaskId(each.subtopologyId(), each.partition()), each.offset()));
        return offsets;
    }
}
