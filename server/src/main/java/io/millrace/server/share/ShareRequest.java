package io.millrace.server.share;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.common.ShareSessionEpoch;
import io.millrace.server.security.access.Access;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * What ShareFetch and ShareAcknowledge have in common.
 *
 * @param acknowledgements by partition. A partition whose acknowledgements are malformed has none.
 */
public record ShareRequest(
        String groupId,
        String memberId,
        int sessionEpoch,
        Map<TopicIdPartition, List<Acknowledgement>> acknowledgements,
        Access access,
        Connection connection) {
    /** Stands for one client connection. */
    public static final class Connection {}

    /** What a ShareFetch asks for besides. */
    public record Fetch(
            List<TopicIdPartition> added,
            List<TopicIdPartition> forgotten,
            FetchLimits limits,
            int minBytes,
            Duration maxWait) {
        Fetch waitingAtMost(Duration limit) {
            return maxWait.compareTo(limit) <= 0 ? this : new Fetch(added, forgotten, limits, minBytes, limit);
        }
    }

    boolean hasSession() {
        return sessionEpoch != ShareSessionEpoch.NO_SESSION;
    }
}
