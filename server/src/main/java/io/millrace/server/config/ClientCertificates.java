package io.millrace.server.config;

import static io.millrace.server.config.TlsSettings.CLIENT_AUTH;

import java.util.Locale;

/** Whether a listener asks its clients for a certificate. */
public enum ClientCertificates {
    NONE,
    REQUESTED,
    REQUIRED;

    static ClientCertificates of(BrokerConfig config, Listener listener) {
        // As in Kafka (KIP-684), the broker-wide setting passes a SASL_SSL listener by.
        boolean applies = !listener.protocol().needsLogin()
                || config.find(CLIENT_AUTH.ofListener(listener.name())).isPresent();
        return listener.protocol().encrypted() && applies
                ? valueOf(config.get(listener.name(), CLIENT_AUTH).toUpperCase(Locale.ROOT))
                : NONE;
    }
}
