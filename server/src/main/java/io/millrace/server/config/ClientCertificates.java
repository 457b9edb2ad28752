package io.millrace.server.config;

import static io.millrace.server.config.TlsSettings.CLIENT_AUTH;

import java.util.Locale;

/** Whether a listener asks its clients for a certificate. */
public enum ClientCertificates {
    NONE,
    REQUESTED,
    REQUIRED;

    static ClientCertificates of(BrokerConfig config, String listenerName) {
        ClientCertificates set = valueOf(config.get(listenerName, CLIENT_AUTH).toUpperCase(Locale.ROOT));
        boolean own = config.find(CLIENT_AUTH.ofListener(listenerName)).isPresent();
        for (Listener listener : config.listeners()) {
            if (!listener.name().equals(listenerName)) continue;
            // As in Kafka (KIP-684), the broker-wide setting passes a SASL_SSL listener by.
            return listener.protocol().encrypted()
                            && (own || !listener.protocol().needsLogin())
                    ? set
                    : NONE;
        }
        // HTTP turns a stranger away later, with a reason, and lets health probes in.
        return own || set == NONE ? set : REQUESTED;
    }
}
