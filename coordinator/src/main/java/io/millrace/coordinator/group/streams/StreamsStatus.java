package io.millrace.coordinator.group.streams;

import java.util.Collection;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.Status;

/** What a successful heartbeat's reply can say is holding the member up. */
public enum StreamsStatus {
    STALE_TOPOLOGY(0),
    MISSING_SOURCE_TOPICS(1),
    INCORRECTLY_PARTITIONED_TOPICS(2),
    MISSING_INTERNAL_TOPICS(3),
    SHUTDOWN_APPLICATION(4),
    ASSIGNMENT_DELAYED(5),
    /** Unknown to clients of version 0. */
    MISSING_CLIENT_TAGS(6);

    private static final int MAX_NAMES_SHOWN = 5;

    private final byte code;

    StreamsStatus(int code) {
        this.code = (byte) code;
    }

    public boolean matches(Status status) {
        return status.statusCode() == code;
    }

    Status because(String detail) {
        return new Status().setStatusCode(code).setStatusDetail(detail);
    }

    /** The first few, so that a detail fits its field. */
    static String some(Collection<String> names) {
        String shown = names.stream().limit(MAX_NAMES_SHOWN).collect(Collectors.joining(", "));
        return names.size() <= MAX_NAMES_SHOWN ? shown : shown + " and " + (names.size() - MAX_NAMES_SHOWN) + " more";
    }
}
