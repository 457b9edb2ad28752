package io.millrace.coordinator.group.share;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** What a partition's leader asks of a share group's coordinator. */
public sealed interface ShareStateCall {
    TopicIdPartition partition();

    default boolean mayCreate() {
        return false;
    }

    /**
     * Takes the partition's state over, in a new state epoch.
     *
     * @param start where a topic starts that the group has not read before, as in {@link ShareState#nextOffset}, or
     *     {@link #ONLY_IF_STORED}
     */
    record Open(TopicIdPartition partition, int leaderEpoch, long start) implements ShareStateCall {
        /** Creates neither the group nor a state. If there is none, the answer is FENCED_STATE_EPOCH, as for a write. */
        public static final long ONLY_IF_STORED = Long.MIN_VALUE;

        @Override
        public boolean mayCreate() {
            return start != ONLY_IF_STORED;
        }
    }

    /** Stores a change. One that repeats the last sequence number stores nothing, and only checks the state epoch. */
    record Write(TopicIdPartition partition, ShareState change) implements ShareStateCall {}

    /**
     * Only a partition that was opened has a state.
     *
     * @param isFull whether groups are out of memory. A change is stored even then, so the leader must stop adding to it.
     */
    record Result(Errors error, @Nullable ShareState state, boolean isFull) {
        public static Result of(Errors error) {
            return new Result(error, null, false);
        }
    }
}
