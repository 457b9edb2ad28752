package io.millrace.wire.server;

import io.millrace.wire.api.Client;
import io.millrace.wire.api.Quotas;
import java.util.function.BiPredicate;

/**
 * How clients share a broker.
 *
 * @param isBroker whether a connection with this client id is another broker's, which nothing may hold back
 */
public record Tenancy(Quotas quotas, BiPredicate<Client, String> isBroker) {
    public static final Tenancy NONE = new Tenancy(Quotas.NONE, (client, clientId) -> false);
}
