package io.millrace.coordinator.group.record;

import java.util.Collections;
import java.util.Objects;
import java.util.SortedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a Streams group has said about itself. A member is one stream thread.
 *
 * @param processId shared by the threads of one instance, which share a state directory
 * @param endpoint where the instance answers interactive queries
 */
public record StreamsMemberMetadata(
        @Nullable String instanceId,
        @Nullable String rackId,
        String clientId,
        String clientHost,
        int rebalanceTimeoutMs,
        int topologyEpoch,
        String processId,
        @Nullable UserEndpoint endpoint,
        SortedMap<String, String> tags) {
    public static final StreamsMemberMetadata BLANK =
            new StreamsMemberMetadata(null, null, "", "", -1, -1, "", null, Collections.emptySortedMap());

    public record UserEndpoint(String host, int port) {}

    /** Whether an assignment made for one suits the other. */
    public boolean asksTheSameAs(StreamsMemberMetadata other) {
        return topologyEpoch == other.topologyEpoch && processId.equals(other.processId) && tags.equals(other.tags);
    }

    /** What counts against the group's limit on metadata. */
    public long sizeBytes() {
        long ofTags = tags.entrySet().stream()
                .mapToLong(tag -> tag.getKey().length() + tag.getValue().length() + 2L)
                .sum();
        return ofTags + processId.length() + (endpoint == null ? 0 : endpoint.host.length());
    }

    /** An estimate of the memory of a member with this metadata, without its tasks. */
    public long weightBytes() {
        long texts = Stream.of(instanceId, rackId, clientId)
                .filter(Objects::nonNull)
                .mapToLong(String::length)
                .sum();
        return HeapEstimates.MEMBER + (long) HeapEstimates.NAME * tags.size() + texts + sizeBytes();
    }
}
