package io.millrace.server.broker;

import io.millrace.wire.peer.Dialer;
import io.millrace.wire.server.Transport;
import io.millrace.wire.tls.ClientTls;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** How this broker reaches the others: as the inter-broker listener asks. Every dialer of a broker is made here. */
record Dialers(@Nullable ClientTls tls) {
    Dialer on(Transport transport, ScheduledExecutorService loop, String clientId) {
        return transport.dialer(loop, clientId, tls);
    }
}
