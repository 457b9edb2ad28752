package io.millrace.compat.sasl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Security;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.security.interfaces.RSAPublicKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;

/** An OAuth provider on loopback: a key set, and tokens for a client that gives its {@link Security#passwordOf}. */
public final class IdentityProvider implements AutoCloseable {
    static final String ISSUER = "https://issuer.example";
    public static final String AUDIENCE = "brokers";
    static final String OAUTH = "org.apache.kafka.common.security.oauthbearer.";

    private final HttpServer server;
    private final KeyPair keys;
    private final Duration tokenLife;
    private final AtomicInteger issued = new AtomicInteger();

    public IdentityProvider(Duration tokenLife) {
        this(tokenLife, Optional.empty());
    }

    /** One that speaks HTTPS, with a certificate from this authority. */
    IdentityProvider(Duration tokenLife, Authority authority) {
        this(tokenLife, Optional.of(authority.issue("CN=provider").sslContext()));
    }

    private IdentityProvider(Duration tokenLife, Optional<SSLContext> tls) {
        this.tokenLife = tokenLife;
        try {
            var generator = KeyPairGenerator.getInstance("RSA");
            generator.initialize(2048);
            keys = generator.generateKeyPair();
            server = tls.isPresent() ? httpsServer(tls.get()) : HttpServer.create();
            server.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
        server.createContext("/keys", exchange -> reply(exchange, 200, keySet()));
        server.createContext("/token", this::grant);
        server.start();
        // Kafka's brokers and clients call only the URLs that this property lists.
        System.setProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", url("/keys") + "," + url("/token"));
    }

    String url(String path) {
        return (server instanceof HttpsServer ? "https://" : "http://") + Broker.HOST + ":"
                + server.getAddress().getPort() + path;
    }

    int tokensIssued() {
        return issued.get();
    }

    /** As Kafka's manual has them. */
    public void configure(Broker broker, Security security) {
        Map.of(
                        "sasl.server.callback.handler.class",
                        OAUTH + "OAuthBearerValidatorCallbackHandler",
                        "sasl.login.callback.handler.class",
                        OAUTH + "OAuthBearerLoginCallbackHandler",
                        "sasl.jaas.config",
                        jaas(Security.BROKER),
                        "sasl.oauthbearer.token.endpoint.url",
                        url("/token"),
                        "sasl.oauthbearer.jwks.endpoint.url",
                        url("/keys"),
                        "sasl.oauthbearer.expected.issuer",
                        ISSUER,
                        "sasl.oauthbearer.expected.audience",
                        AUDIENCE)
                .forEach((name, value) -> broker.set(security.settingOf("OAUTHBEARER", name), value));
        broker.set("sasl.enabled.mechanisms", broker.setting("sasl.enabled.mechanisms") + ",OAUTHBEARER");
        broker.setSystemProperty("org.apache.kafka.sasl.oauthbearer.allowed.urls", url("/keys") + "," + url("/token"));
    }

    Map<String, String> clientSettings(String user) {
        return Map.of(
                "sasl.mechanism",
                "OAUTHBEARER",
                "sasl.jaas.config",
                jaas(user),
                "sasl.login.callback.handler.class",
                OAUTH + "OAuthBearerLoginCallbackHandler",
                "sasl.oauthbearer.token.endpoint.url",
                url("/token"));
    }

    public String token(String user, String audience, Duration life) {
        Instant now = Instant.now();
        String claims = "{\"sub\":\"%s\",\"iss\":\"%s\",\"aud\":\"%s\",\"iat\":%d,\"exp\":%d}"
                .formatted(
                        user,
                        ISSUER,
                        audience,
                        now.getEpochSecond(),
                        now.plus(life).getEpochSecond());
        String signed = encode("{\"alg\":\"RS256\",\"kid\":\"one\"}") + "." + encode(claims);
        try {
            var signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(keys.getPrivate());
            signature.update(signed.getBytes(UTF_8));
            return signed + "." + encode(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    static String encode(String text) {
        return encode(text.getBytes(UTF_8));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static HttpServer httpsServer(SSLContext tls) throws IOException {
        var server = HttpsServer.create();
        server.setHttpsConfigurator(new HttpsConfigurator(tls));
        return server;
    }

    private static String jaas(String user) {
        return OAUTH
                + "OAuthBearerLoginModule required clientId=\"%s\" clientSecret=\"%s\";"
                        .formatted(user, Security.passwordOf(user));
    }

    private String keySet() {
        var key = (RSAPublicKey) keys.getPublic();
        return "{\"keys\":[{\"kty\":\"RSA\",\"kid\":\"one\",\"n\":\"%s\",\"e\":\"%s\"}]}"
                .formatted(
                        encode(key.getModulus().toByteArray()),
                        encode(key.getPublicExponent().toByteArray()));
    }

    private void grant(HttpExchange exchange) {
        String basic = exchange.getRequestHeaders().getFirst("Authorization").substring("Basic ".length());
        String[] client = new String(Base64.getDecoder().decode(basic), UTF_8).split(":", 2);
        if (client[1].equals(Security.passwordOf(client[0]))) {
            issued.incrementAndGet();
            reply(exchange, 200, "{\"access_token\":\"" + token(client[0], AUDIENCE, tokenLife) + "\"}");
        } else {
            reply(exchange, 401, "{\"error\":\"invalid_client\"}");
        }
    }

    private static void reply(HttpExchange exchange, int status, String json) {
        try (exchange) {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(status, json.length());
            exchange.getResponseBody().write(json.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
