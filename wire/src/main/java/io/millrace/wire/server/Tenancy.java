package io.millrace.wire.server;

import io.millrace.wire.api.Client;
import io.millrace.wire.api.Quotas;
import java.util.Map;

/** How clients share a broker. */
public record Tenancy(Quotas quotas, RequestMemory memory, ConnectionCounts connections, Brokers brokers) {
    /** Tells the connections of the cluster's other brokers, which clients must not be able to crowd out. */
    public interface Brokers {
        /** A broker on its own has none. */
        Brokers NONE = new Brokers() {
            @Override
            public boolean use(String listenerName) {
                return false;
            }

            @Override
            public boolean own(Client connection, String clientId) {
                return false;
            }
        };

        boolean use(String listenerName);

        boolean own(Client connection, String clientId);
    }

    static Tenancy unlimited() {
        return new Tenancy(
                Quotas.NONE,
                new RequestMemory(1L << 40, 1L << 40),
                new ConnectionCounts(Integer.MAX_VALUE, Integer.MAX_VALUE, Map.of()),
                Brokers.NONE);
    }
}
