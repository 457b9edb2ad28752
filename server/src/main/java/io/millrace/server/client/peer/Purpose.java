package io.millrace.server.client.peer;

import java.time.Duration;

/** Why a request goes to another broker. Each purpose has its own number of connections, so that none holds up another. */
public enum Purpose {
    MARKERS(32),
    /** A verification can wait for markers, so sharing their limit could stall both. */
    VERIFICATIONS(32),
    REPAIRS(1),
    SHARE_STATE(64),
    /** These share one connection, since a broker works on many produces at once. */
    PRODUCES(Integer.MAX_VALUE),
    READS(32),
    /** Fetches that wait for records. One that finds no free connection fails at once, as its turn would come too late. */
    WAITING_FETCHES(64),
    /** JoinGroup and SyncGroup. A rebalance ends only when all members have sent theirs, so they have no limit. */
    REBALANCES(Integer.MAX_VALUE),
    /** HTTP requests for a consumer on another broker, which may be long polls. */
    FORWARDS(1024),
    OTHER(32);

    final int maxInFlight;

    Purpose(int maxInFlight) {
        this.maxInFlight = maxInFlight;
    }

    /** A rebalance lasts as long as its slowest member may take, which by Java's default is five minutes. */
    Duration timeout() {
        return switch (this) {
            case REBALANCES -> Duration.ofMinutes(6);
            case FORWARDS -> Duration.ofSeconds(40);
            default -> PeerPool.TIMEOUT;
        };
    }
}
