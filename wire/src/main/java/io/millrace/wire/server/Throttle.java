package io.millrace.wire.server;

import static io.millrace.wire.api.Quotas.Kind.FETCHED_BYTES;
import static io.millrace.wire.api.Quotas.Kind.PRODUCED_BYTES;
import static io.millrace.wire.api.Quotas.Kind.REQUEST_NANOS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.wire.api.Quotas;
import io.netty.util.concurrent.EventExecutor;
import java.util.concurrent.Future;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/**
 * Applies quotas to one connection. Owned by the connection's event loop.
 *
 * <p>A request that exceeds a quota is served, its reply has the throttle time, and the connection is <em>muted</em>
 * for that long: no request starts, whatever the client does. A produce is charged before it starts, so those pipelined
 * behind it wait too.
 *
 * <p>If other connections have already exceeded the same quota, this one waits before it moves any records, or
 * reconnecting would evade the quota. After that wait it is served whatever the usage is by then, so that none starves.
 */
final class Throttle {

    private final ClientLimits clientLimits;
    private final Quotas quotas;
    private final Connection connection;
    private final EventExecutor loop;

    private boolean muted;
    private long mutedUntilNs;
    private boolean isNew = true;
    private boolean hasTurn;
    private Future<?> timer;

    Throttle(ClientLimits clientLimits, Connection connection, EventExecutor loop) {
        this.clientLimits = clientLimits;
        this.quotas = clientLimits.quotas();
        this.connection = connection;
        this.loop = loop;
        this.timer = loop.newSucceededFuture(null);
    }

    boolean isMuted() {
        return muted;
    }

    /** Whether requests have to be measured at all. */
    boolean isOn() {
        return !quotas.isEmpty();
    }

    /** Whether a request has to wait before it starts. If so, the connection is muted now. */
    boolean holdsBack(short apiKey, String clientId) {
        if (clientLimits.brokers().own(connection, clientId)) return false;
        if (isNew) {
            isNew = false;
            if (mute(quotas.charge(REQUEST_NANOS, connection.principal(), clientId, 0))) return true;
        }
        if (hasTurn || apiKey != ApiKeys.PRODUCE.id) return false;
        hasTurn = mute(quotas.charge(PRODUCED_BYTES, connection.principal(), clientId, 0));
        return hasTurn;
    }

    /**
     * Starts the clock for a request that is about to be decoded. Null if no quota applies, as before a login: an
     * unauthenticated client must not use up a client id's quota, nor the anonymous user's, which would delay other
     * logins.
     */
    @Nullable
    QuotaCharge open(ApiKeys key, short version, String clientId) {
        if (!isOn() || !connection.isLoggedIn() || clientLimits.brokers().own(connection, clientId)) return null;
        return new QuotaCharge(key, version, clientId);
    }

    /** Cancels the timer of a closed connection that has nothing left to start. */
    void stop() {
        timer.cancel(false);
    }

    private boolean mute(long waitNs) {
        if (waitNs <= 0) return false;
        if (waitNs > mutedForNs()) {
            muted = true;
            mutedUntilNs = nowNs() + waitNs;
            timer.cancel(false);
            timer = loop.schedule(this::unmute, waitNs, NANOSECONDS);
        }
        return true;
    }

    private void unmute() {
        muted = false;
        connection.wake();
    }

    private long mutedForNs() {
        return muted ? Math.max(0, mutedUntilNs - nowNs()) : 0;
    }

    private long nowNs() {
        return loop.ticker().nanoTime();
    }

    /** Charges one request to the quotas. */
    final class QuotaCharge {
        private final ApiKeys key;
        private final short version;
        private final String clientId;
        private long workStartNs = nowNs();
        private boolean overQuota;
        private boolean settled;
        private volatile long imposedNs;

        private QuotaCharge(ApiKeys key, short version, String clientId) {
            this.key = key;
            this.version = version;
            this.clientId = clientId;
        }

        /** Call before the handler. Lowers a fetch's max bytes to what the quota allows. */
        void admit(ApiMessage request, int sizeBytes) {
            if (key == ApiKeys.PRODUCE) {
                hasTurn = charge(PRODUCED_BYTES, sizeBytes);
            } else if (request instanceof FetchRequestData fetch) {
                fetch.setMaxBytes(admitFetch(fetch.maxBytes()));
            } else if (request instanceof ShareFetchRequestData fetch) {
                fetch.setMaxBytes(admitFetch(fetch.maxBytes()));
            }
        }

        private int admitFetch(int maxBytes) {
            overQuota = !hasTurn && charge(FETCHED_BYTES, 0);
            return (int) Math.min(maxBytes, quotas.allowance(FETCHED_BYTES, connection.principal(), clientId));
        }

        boolean isOverQuota() {
            return overQuota;
        }

        /** A wait for a quota that the handler has charged by itself. From any thread. */
        void impose(long waitNs) {
            imposedNs = waitNs;
        }

        void startWork() {
            workStartNs = nowNs();
        }

        void endWork() {
            addWork(nowNs() - workStartNs);
        }

        void addWork(long nanos) {
            charge(REQUEST_NANOS, nanos);
        }

        /**
         * Charges for the reply and writes the throttle time into it, once, and says whether it may leave. A client
         * that would not wait by itself could time out on its next request, so its reply is delayed instead.
         */
        boolean releases(ApiMessage reply) {
            if (!settled) {
                settled = true;
                mute(imposedNs);
                if (key == ApiKeys.FETCH || key == ApiKeys.SHARE_FETCH) {
                    long bytes = recordBytesIn(reply);
                    hasTurn = (bytes > 0 && charge(FETCHED_BYTES, bytes)) || overQuota;
                }
                // Clients tell a throttled fetch from a broken one by this, so it is never rounded down to nothing.
                if (muted || overQuota) {
                    ThrottleField.set(
                            reply, version, (int) Math.min(Integer.MAX_VALUE, 1 + NANOSECONDS.toMillis(mutedForNs())));
                }
            }
            return !muted || ThrottleField.isHeeded(key, version);
        }

        private boolean charge(Quotas.Kind kind, long amount) {
            return mute(quotas.charge(kind, connection.principal(), clientId, amount));
        }
    }

    private static long recordBytesIn(ApiMessage reply) {
        if (reply instanceof ShareFetchResponseData shared) {
            return shared.responses().stream()
                    .flatMap(topic -> topic.partitions().stream())
                    .mapToLong(partition -> partition.records().sizeInBytes())
                    .sum();
        }
        long bytes = 0;
        for (var topic : ((FetchResponseData) reply).responses()) {
            for (var partition : topic.partitions()) {
                if (partition.records() != null) bytes += partition.records().sizeInBytes();
            }
        }
        return bytes;
    }
}
