package io.millrace.compat.sasl;

import static io.millrace.compat.sasl.RawLogin.bearer;
import static io.millrace.compat.sasl.RawLogin.open;
import static io.millrace.compat.sasl.RawLogin.textOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("The log's words are Millrace's")
class HttpsKeysTest {
    private static final Duration HOUR = Duration.ofHours(1);
    private static final String PASSWORD = "changeit";

    @Test
    void keysAreTakenOnlyFromAProviderThatTheJvmTrusts() throws IOException, GeneralSecurityException {
        var authority = new Authority();
        try (var trusted = new IdentityProvider(HOUR, authority);
                var unknown = new IdentityProvider(HOUR, new Authority());
                var cluster = Cluster.ofSize(1).create()) {
            Broker broker = cluster.broker(1)
                    .setSystemProperty(
                            "javax.net.ssl.trustStore", trustStoreOf(authority).toString())
                    .setSystemProperty("javax.net.ssl.trustStorePassword", PASSWORD)
                    .set("sasl.enabled.mechanisms", "OAUTHBEARER")
                    .set("sasl.oauthbearer.expected.issuer", IdentityProvider.ISSUER)
                    .set("sasl.oauthbearer.expected.audience", IdentityProvider.AUDIENCE)
                    .listen("TRUSTED", "SASL_PLAINTEXT")
                    .set("listener.name.trusted.sasl.oauthbearer.jwks.endpoint.url", trusted.url("/keys"))
                    .listen("UNKNOWN", "SASL_PLAINTEXT")
                    .set("listener.name.unknown.sasl.oauthbearer.jwks.endpoint.url", unknown.url("/keys"));
            broker.start();

            assertThat(logIn(broker.port("TRUSTED"), trusted).sessionLifetimeMs())
                    .isPositive();
            assertThat(textOf(logIn(broker.port("UNKNOWN"), unknown))).contains("invalid_token");
            assertThat(broker.process().output())
                    .containsPattern(
                            "Cannot read the signing keys at " + unknown.url("/keys") + ": .*certification path");
        }
    }

    private static SaslAuthenticateResponseData logIn(int port, IdentityProvider provider) {
        try (var client = new RawClient(port)) {
            return open(client, "OAUTHBEARER", bearer(provider.token("alice", IdentityProvider.AUDIENCE, HOUR)));
        }
    }

    private static Path trustStoreOf(Authority authority) throws IOException, GeneralSecurityException {
        Path file = Scratch.directory("trust").resolve("trust.p12");
        try (var in = Files.newInputStream(authority.file());
                var out = Files.newOutputStream(file)) {
            var store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            store.setCertificateEntry(
                    "authority", CertificateFactory.getInstance("X.509").generateCertificate(in));
            store.store(out, PASSWORD.toCharArray());
        }
        return file;
    }
}
