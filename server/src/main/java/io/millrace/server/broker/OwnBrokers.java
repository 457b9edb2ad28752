package io.millrace.server.broker;

import io.millrace.server.config.BrokerConfig;
import io.millrace.server.http.cluster.ClusterClient;
import io.millrace.wire.api.Client;
import java.util.function.BiPredicate;

/** Tells the connections of the cluster's own brokers, by the client ids that they give. */
record OwnBrokers(boolean clustered, String listenerName) implements BiPredicate<Client, String> {
    static final String CLIENT_ID_PREFIX = "millrace-broker-";

    OwnBrokers(BrokerConfig config) {
        this(config.clustered(), config.interBrokerListenerName());
    }

    @Override
    public boolean test(Client client, String clientId) {
        return clustered
                && (clientId.startsWith(CLIENT_ID_PREFIX) || clientId.equals(ClusterClient.CLIENT_ID))
                && client.listenerName().equals(listenerName);
    }
}
