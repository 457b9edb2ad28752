package io.millrace.server.config;

import static io.millrace.server.config.ClientCertificates.NONE;
import static io.millrace.server.config.ClientCertificates.REQUESTED;
import static io.millrace.server.config.ClientCertificates.REQUIRED;
import static io.millrace.server.config.TlsSettings.CLIENT_AUTH;
import static io.millrace.server.config.TlsSettings.PRINCIPAL_RULES;
import static io.millrace.server.config.TlsSettings.TRUSTSTORE_CERTIFICATES;
import static io.millrace.server.config.TlsSettings.TRUSTSTORE_LOCATION;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the HTTP port asks of its clients. It follows from the Kafka listeners, so that it is no way round them.
 *
 * @param required whether nobody is served without proof
 * @param certificates what the handshake asks for. Unless set, never {@code REQUIRED}, so that health probes get in
 * @param certificateSuffices whether a certificate is a login
 * @param secretNeedsCertificate whether a password or token counts only beside a certificate
 */
public record HttpLogin(
        boolean required,
        ClientCertificates certificates,
        boolean certificateSuffices,
        boolean secretNeedsCertificate) {
    public static HttpLogin of(BrokerConfig config) {
        boolean encrypted =
                config.httpListener().filter(HttpListener::encrypted).isPresent();
        Optional<ClientCertificates> own = config.find(CLIENT_AUTH.ofListener(HttpListener.NAME))
                .map(text -> ClientCertificates.valueOf(text.toUpperCase(Locale.ROOT)));
        // A certificate means here what it means there only if the same authorities and rules judge it.
        List<Listener> alike = forClients(config)
                .filter(listener -> ClientCertificates.of(config, listener) != NONE && judgesAlike(config, listener))
                .toList();
        ClientCertificates certificates = encrypted ? own.orElse(alike.isEmpty() ? NONE : REQUESTED) : NONE;

        List<Listener> withLogin = accountListeners(config);
        boolean both = withLogin.stream().anyMatch(listener -> ClientCertificates.of(config, listener) == REQUIRED);
        return new HttpLogin(
                !withLogin.isEmpty()
                        || own.equals(Optional.of(REQUIRED))
                        || config.listeners().stream()
                                .anyMatch(listener -> ClientCertificates.of(config, listener) == REQUIRED),
                certificates,
                certificates != NONE
                        && ((own.isPresent() && !both)
                                || alike.stream()
                                        .anyMatch(
                                                listener -> !listener.protocol().needsLogin())),
                both);
    }

    /** The SASL listeners whose users may log in. They all require a certificate as well, or none of them does. */
    public static List<Listener> accountListeners(BrokerConfig config) {
        List<Listener> withLogin = forClients(config)
                .filter(listener -> listener.protocol().needsLogin())
                .toList();
        List<Listener> bySecretAlone = withLogin.stream()
                .filter(listener -> ClientCertificates.of(config, listener) != REQUIRED)
                .toList();
        return bySecretAlone.isEmpty() ? withLogin : bySecretAlone;
    }

    /**
     * The inter-broker listener counts only if no other needs a login, since what it takes for proof is often meant for
     * a network that clients cannot reach.
     */
    private static Stream<Listener> forClients(BrokerConfig config) {
        List<Listener> others = config.listeners().stream()
                .filter(listener -> !listener.equals(config.interBrokerListener()))
                .toList();
        return (others.stream().anyMatch(listener -> listener.protocol().needsLogin()) ? others : config.listeners())
                .stream();
    }

    private static boolean judgesAlike(BrokerConfig config, Listener listener) {
        return Stream.of(TRUSTSTORE_LOCATION, TRUSTSTORE_CERTIFICATES, PRINCIPAL_RULES)
                .allMatch(setting ->
                        config.find(listener.name(), setting).equals(config.find(HttpListener.NAME, setting)));
    }
}
