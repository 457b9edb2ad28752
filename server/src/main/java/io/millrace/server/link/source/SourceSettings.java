package io.millrace.server.link.source;

import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClientException.Kind;
import io.millrace.server.common.Quote;
import io.millrace.server.config.Jaas;
import io.millrace.server.config.SaslMechanism;
import io.millrace.server.config.SecurityProtocol;
import io.millrace.server.config.def.StartupException;
import io.millrace.server.config.view.SaslConfig.Password;
import io.millrace.server.config.view.SaslConfig.TokenEndpoint;
import io.millrace.server.security.sasl.BrokerLogin;
import io.millrace.server.security.tls.ClientStores;
import io.millrace.wire.peer.Dialer;
import io.millrace.wire.tls.ClientTls;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to reach a source, in a Kafka client's settings. They come from an HTTP request, so none may name a class to load
 * or a file to open.
 */
public final class SourceSettings {
    private static final String PROTOCOL = "security.protocol";
    private static final String MECHANISM = "sasl.mechanism";
    private static final String JAAS = "sasl.jaas.config";
    private static final String TOKEN_URL = "sasl.oauthbearer.token.endpoint.url";
    private static final String CLIENT_ID = "sasl.oauthbearer.client.credentials.client.id";
    private static final String CLIENT_SECRET = "sasl.oauthbearer.client.credentials.client.secret";
    private static final String SCOPE = "sasl.oauthbearer.scope";

    private static final List<String> NAMES = List.of(
            PROTOCOL,
            MECHANISM,
            JAAS,
            TOKEN_URL,
            CLIENT_ID,
            CLIENT_SECRET,
            SCOPE,
            "ssl.truststore.certificates",
            "ssl.keystore.key",
            "ssl.keystore.certificate.chain",
            "ssl.key.password",
            "ssl.endpoint.identification.algorithm",
            "ssl.enabled.protocols",
            "ssl.cipher.suites");

    private final Map<String, String> settings;
    private final @Nullable ClientTls tls;
    private final @Nullable BrokerLogin login;

    /**
     * Throws a {@link ClientException} that names what is wrong with the settings.
     *
     * @param workers hash passwords and fetch tokens
     */
    public SourceSettings(Map<String, String> settings, Executor workers) {
        this.settings = settings;
        for (String name : settings.keySet()) {
            if (!NAMES.contains(name))
                throw invalid(Quote.of(name) + " is not a setting that a link takes. These are: "
                        + String.join(", ", NAMES) + ".");
            // These are parsed as a broker's own, which could name its files and variables.
            if (name.startsWith("ssl.") && String.valueOf(settings.get(name)).contains("${"))
                throw invalid(name + " may not refer to a config provider.");
        }
        SecurityProtocol protocol = protocol();
        try {
            tls = protocol.encrypted() ? ClientStores.tlsOf(settings) : null;
        } catch (StartupException unusable) {
            throw invalid(String.valueOf(unusable.getMessage()));
        }
        login = protocol.needsLogin() ? login(workers) : null;
    }

    /** Null unless the source's listener is encrypted. */
    public @Nullable ClientTls tls() {
        return tls;
    }

    /** Adds the login, if there is one. */
    public Dialer loggingIn(Dialer plain, Executor loop) {
        return login == null ? plain : login.around(plain, loop, reportedByTheCaller -> {});
    }

    private SecurityProtocol protocol() {
        String name = settings.getOrDefault(PROTOCOL, "PLAINTEXT");
        SecurityProtocol protocol = Stream.of(SecurityProtocol.values())
                .filter(known -> known.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> invalid(PROTOCOL + " must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL."));
        if (!settings.containsKey(PROTOCOL) && !settings.isEmpty())
            throw invalid("The settings for TLS or SASL need " + PROTOCOL + ": SSL, SASL_PLAINTEXT or SASL_SSL.");
        return protocol;
    }

    private BrokerLogin login(Executor workers) {
        SaslMechanism mechanism = SaslMechanism.named(settings.getOrDefault(MECHANISM, ""))
                .orElseThrow(() -> invalid(MECHANISM + " must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512 or OAUTHBEARER."));
        Map<String, String> jaas = jaasOptions();
        if (mechanism != SaslMechanism.OAUTHBEARER)
            return BrokerLogin.withPassword(
                    mechanism,
                    password(jaas.get("username"), jaas.get("password"), "a username and a password"),
                    workers);
        Password client = password(
                settings.getOrDefault(CLIENT_ID, jaas.get("clientId")),
                settings.getOrDefault(CLIENT_SECRET, jaas.get("clientSecret")),
                "a clientId and a clientSecret");
        Optional<String> scope = Optional.ofNullable(settings.getOrDefault(SCOPE, jaas.get("scope")));
        return BrokerLogin.withToken(new TokenEndpoint(tokenUrl(), Optional.of(client), scope), workers);
    }

    private Map<String, String> jaasOptions() {
        try {
            return settings.containsKey(JAAS)
                    ? Jaas.parseEntry(settings.get(JAAS)).options()
                    : Map.of();
        } catch (Jaas.Malformed e) {
            throw invalid(JAAS + " is malformed " + e.getMessage() + ".");
        }
    }

    private static Password password(@Nullable String user, @Nullable String secret, String what) {
        if (user == null || secret == null) throw invalid(JAAS + " needs " + what + ".");
        return new Password(user, secret);
    }

    private URI tokenUrl() {
        try {
            var url = new URI(settings.getOrDefault(TOKEN_URL, ""));
            if (url.getHost() != null
                    && url.getUserInfo() == null
                    && String.valueOf(url.getScheme()).matches("https?")) return url;
            throw invalid(TOKEN_URL + " must be an http or https URL, without a password in it.");
        } catch (URISyntaxException e) {
            throw invalid(TOKEN_URL + " is not a URL.");
        }
    }

    private static ClientException invalid(String message) {
        return new ClientException(Kind.INVALID, "invalid_field", "source_config", message);
    }
}
