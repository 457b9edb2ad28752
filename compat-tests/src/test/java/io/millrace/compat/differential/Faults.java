package io.millrace.compat.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.types.Struct;

/** The ways to make one field of a valid request wrong. */
final class Faults {
    private Faults() {}

    /** One wrong value, not yet put in its place. */
    record Fault(Struct owner, String field, Object value) {
        void apply() {
            owner.set(field, value);
        }
    }

    static List<Fault> in(Struct request) {
        var faults = new ArrayList<Fault>();
        Structs.walk(
                request,
                (owner, field) -> Optional.ofNullable(owner.get(field))
                        .map(value -> wrong(field, value))
                        .ifPresent(value -> faults.add(new Fault(owner, field, value))));
        return faults;
    }

    /** Null for a field that is left alone. */
    private static Object wrong(String field, Object value) {
        return switch (field) {
            case "name", "topic", "resource_name" -> "no such name";
            case "group_id", "member_id", "transactional_id", "protocol_name", "feature" -> "unknown";
            case "groups", "groups_names", "group_ids", "transactional_ids", "topic_names" ->
                value instanceof Object[] names && names.length > 0 && names[0] instanceof String
                        ? new Object[] {"absent"}
                        : null;
            case "topic_id" -> new Uuid(7, 7);
            case "index", "partition", "partition_index", "current_leader_epoch", "leader_epoch" -> 7;
            case "generation_id", "generation_id_or_member_epoch", "member_epoch" -> 7;
            case "producer_epoch", "acks", "replication_factor" -> (short) 7;
            case "fetch_offset", "offset", "producer_id" -> 1_000_000L;
            case "session_timeout_ms", "num_partitions", "count" -> 0;
            case "value" -> value instanceof String ? "nonsense" : null;
            default -> null;
        };
    }
}
