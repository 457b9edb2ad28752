package io.millrace.server.share;

import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.common.ShareSessionEpoch;
import io.millrace.server.replica.PartitionRefusal;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.protocol.Errors;

/** Which partitions each member of a share group fetches from this broker, and the order of its requests. */
final class ShareSessions {
    /** When there is no room, a session that has been unused for this long makes some. */
    private static final Duration MIN_IDLE_TIME = Duration.ofMinutes(2);

    record Key(String groupId, String memberId) {}

    static final class Session {
        final Key key;
        /** In the order in which the next fetch tries them. */
        final Set<TopicIdPartition> partitions = new LinkedHashSet<>();
        /** Also those that it no longer fetches from, and may still hold records of. */
        final Set<TopicIdPartition> everFetched = new LinkedHashSet<>();

        /** Ends the fetch that waits, if any does. */
        Runnable endFetch = () -> {};

        private ShareRequest.Connection connection;
        private int nextEpoch;
        private long lastUsedNs;

        private Session(Key key, ShareRequest.Connection connection) {
            this.key = key;
            this.connection = connection;
        }
    }

    private final Map<Key, Session> sessions = new LinkedHashMap<>(16, 0.75f, true);
    private final int maxSessions;
    private final long maxPartitions;
    private final Consumer<Session> onLost;
    private long partitionCount;

    /** @param onLost told of a session that ends without its member's closing it */
    ShareSessions(int maxSessions, long maxPartitions, Consumer<Session> onLost) {
        this.maxSessions = maxSessions;
        this.maxPartitions = maxPartitions;
        this.onLost = onLost;
    }

    /** The request's session, moved on by one epoch. Opening one again keeps its locks. */
    Session claim(ShareRequest request, List<TopicIdPartition> added, long nowNs) throws PartitionRefusal {
        var key = new Key(request.groupId(), request.memberId());
        Session session = sessions.get(key);
        int epoch = request.sessionEpoch();
        if (session == null && epoch != ShareSessionEpoch.OPEN)
            throw new PartitionRefusal(Errors.SHARE_SESSION_NOT_FOUND);
        if (session != null
                && epoch != ShareSessionEpoch.OPEN
                && epoch != ShareSessionEpoch.CLOSE
                && epoch != session.nextEpoch) {
            throw new PartitionRefusal(Errors.INVALID_SHARE_SESSION_EPOCH);
        }
        if (session != null) session.lastUsedNs = nowNs;
        Set<TopicIdPartition> known = session == null ? Set.of() : session.everFetched;
        makeRoom(
                session == null ? 1 : 0,
                added.stream().filter(partition -> !known.contains(partition)).count(),
                nowNs);
        if (session == null) {
            session = new Session(key, request.connection());
            session.lastUsedNs = nowNs;
            sessions.put(key, session);
        }
        session.endFetch.run();
        if (epoch == ShareSessionEpoch.OPEN) session.partitions.clear();
        session.connection = request.connection();
        session.nextEpoch = epoch == Integer.MAX_VALUE ? 1 : epoch + 1;
        return session;
    }

    /** Returns whether the session was not fetching from the partition yet. */
    boolean add(Session session, TopicIdPartition partition) {
        if (session.everFetched.add(partition)) partitionCount++;
        return session.partitions.add(partition);
    }

    void remove(Session session) {
        if (sessions.remove(session.key, session)) partitionCount -= session.everFetched.size();
    }

    void onDisconnect(ShareRequest.Connection connection) {
        sessions.values().stream()
                .filter(session -> session.connection.equals(connection))
                .toList()
                .forEach(this::lose);
    }

    private void makeRoom(int addedSessions, long addedPartitions, long nowNs) throws PartitionRefusal {
        while (sessions.size() + addedSessions > maxSessions || partitionCount + addedPartitions > maxPartitions) {
            lose(
                    sessions.values().stream()
                            .findFirst()
                            .filter(eldest -> nowNs - eldest.lastUsedNs > MIN_IDLE_TIME.toNanos())
                            .orElseThrow(
                                    () -> new PartitionRefusal(
                                            Errors.SHARE_SESSION_LIMIT_REACHED,
                                            "This broker is at group.share.max.share.sessions, or its heap holds no more of their partitions.")));
        }
    }

    private void lose(Session session) {
        remove(session);
        session.endFetch.run();
        onLost.accept(session);
    }
}
