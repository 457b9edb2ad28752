package io.millrace.wire.server;

import java.lang.reflect.Method;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** The {@code throttle_time_ms} of replies, which the message classes share no interface for. */
final class ThrottleField {
    private static final ClassValue<Method> SETTERS = new ClassValue<>() {
        @Override
        protected Method computeValue(Class<?> replyType) {
            try {
                return replyType.getMethod("setThrottleTimeMs", int.class);
            } catch (NoSuchMethodException absent) {
                throw new IllegalStateException(absent);
            }
        }
    };

    private ThrottleField() {}

    /** Does nothing at a version without the field. */
    static void set(ApiMessage reply, short version, int throttleTimeMs) {
        if (ApiKeys.forId(reply.apiKey()).messageType.responseSchemas()[version].get("throttle_time_ms") == null)
            return;
        try {
            SETTERS.get(reply.getClass()).invoke(reply, throttleTimeMs);
        } catch (ReflectiveOperationException unexpected) {
            throw new IllegalStateException(unexpected);
        }
    }

    /** Whether a client that is told a throttle time waits it out by itself (KIP-219). */
    static boolean isHeeded(ApiKeys key, short version) {
        return version
                >= switch (key) {
                    case FETCH -> 8;
                    case PRODUCE, METADATA -> 6;
                    case OFFSET_COMMIT, OFFSET_FETCH -> 4;
                    case LIST_OFFSETS, JOIN_GROUP, CREATE_TOPICS -> 3;
                    case FIND_COORDINATOR,
                            HEARTBEAT,
                            LEAVE_GROUP,
                            SYNC_GROUP,
                            DESCRIBE_GROUPS,
                            LIST_GROUPS,
                            API_VERSIONS,
                            DELETE_TOPICS,
                            DESCRIBE_CONFIGS -> 2;
                    case DELETE_RECORDS,
                            INIT_PRODUCER_ID,
                            ADD_PARTITIONS_TO_TXN,
                            ADD_OFFSETS_TO_TXN,
                            END_TXN,
                            TXN_OFFSET_COMMIT,
                            ALTER_CONFIGS,
                            CREATE_PARTITIONS,
                            DELETE_GROUPS -> 1;
                    default -> 0;
                };
    }
}
