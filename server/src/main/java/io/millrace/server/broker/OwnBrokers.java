package io.millrace.server.broker;

import io.millrace.coordinator.acl.Operation;
import io.millrace.server.access.Authorizer;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.http.HttpCaller;
import io.millrace.wire.api.Client;
import io.millrace.wire.server.Tenancy;

/** Tells the connections of the cluster's own brokers, by the client ids that they give and their right to act as brokers. */
record OwnBrokers(String interBrokerListener, Authorizer authorizer) implements Tenancy.Brokers {
    static final String CLIENT_ID_PREFIX = "millrace-broker-";

    static Tenancy.Brokers of(BrokerConfig config, Authorizer authorizer) {
        return config.clustered() ? new OwnBrokers(config.interBrokerListenerName(), authorizer) : NONE;
    }

    @Override
    public boolean use(String listenerName) {
        return listenerName.equals(interBrokerListener);
    }

    @Override
    public boolean own(Client connection, String clientId) {
        return (clientId.startsWith(CLIENT_ID_PREFIX) || clientId.equals(HttpCaller.CLIENT_ID))
                && use(connection.listenerName())
                && authorizer.accessOf(connection, clientId).allowsOnCluster(Operation.CLUSTER_ACTION);
    }
}
