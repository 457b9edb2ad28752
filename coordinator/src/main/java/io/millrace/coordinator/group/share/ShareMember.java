package io.millrace.coordinator.group.share;

import io.millrace.coordinator.group.record.HeapEstimates;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is stored of a share group's member. Its assignment is not, since it confers no exclusive right. */
record ShareMember(@Nullable String rackId, String clientId, String clientHost, List<String> topics) {
    long weightBytes() {
        long textLength = (long) clientId.length() + (rackId == null ? 0 : rackId.length());
        return HeapEstimates.MEMBER
                + textLength
                + topics.stream()
                        .mapToLong(topic -> HeapEstimates.NAME + (long) topic.length())
                        .sum();
    }
}
