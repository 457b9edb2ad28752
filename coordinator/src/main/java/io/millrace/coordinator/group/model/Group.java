package io.millrace.coordinator.group.model;

import io.millrace.coordinator.group.record.GroupRecord;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;

/** A group's membership, of any {@link GroupType}. */
public interface Group {
    String id();

    GroupType type();

    /** Applies one of its type's records. Returns false if that deletes the group. */
    boolean apply(GroupRecord record);

    ListedGroup listed();

    boolean isEmpty();

    /** Whether deleting it would lose nothing, committed offsets apart. */
    default boolean isUnused() {
        return isEmpty();
    }

    /** An estimate of the memory that its members take. */
    long weightBytes();

    default void onTopicsChanged() {}

    /** Sets the timers of a group that was built from records. */
    void start();

    /** Cancels the timers and fails waiting requests, once the group's records are deleted or superseded. */
    void stop();

    /** Writes the tombstones of the group's own records. */
    void delete();
}
