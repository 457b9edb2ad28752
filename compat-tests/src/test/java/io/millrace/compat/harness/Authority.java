package io.millrace.compat.harness;

import static java.time.temporal.ChronoUnit.DAYS;

import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;

/**
 * A certificate authority that lasts as long as a test.
 *
 * <pre>{@code
 * var ca = new Authority();
 * Cluster.ofSize(3).configure(broker -> ca.issue("CN=broker").settings().forEach(broker::set));
 * }</pre>
 */
public final class Authority {
    private final X509Bundle root;
    private final Path file;

    public Authority() {
        try {
            root = current()
                    .subject("CN=" + Clients.uniqueName("authority"))
                    .setIsCertificateAuthority(true)
                    .buildSelfSigned();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        file = fileOf("ca.pem", pem());
    }

    /** The authority's own certificate, as PEM. */
    public Path file() {
        return file;
    }

    public String pem() {
        return root.getCertificatePEM();
    }

    /** What makes a broker or a Java client trust this authority. */
    public Map<String, String> settings() {
        return Map.of("ssl.truststore.type", "PEM", "ssl.truststore.location", file.toString());
    }

    /** For a client that has no certificate. */
    public SSLContext sslContext() {
        return contextWith(new KeyManager[0]);
    }

    /** A certificate for {@code subject} that suits both a client and a server on loopback. */
    public Issued issue(String subject) {
        return issue(subject, plan -> plan.addSanIpAddress(Broker.HOST).addSanDnsName("localhost"));
    }

    /** A certificate that names no host, unless {@code change} adds one. */
    public Issued issue(String subject, UnaryOperator<CertificateBuilder> change) {
        try {
            return new Issued(change.apply(current().subject(subject)).buildIssuedBy(root));
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    /** A key and its certificate. */
    public final class Issued {
        private final X509Bundle bundle;
        private final Path file;

        private Issued(X509Bundle bundle) {
            this.bundle = bundle;
            file = fileOf("key.pem", pem());
        }

        public X509Bundle bundle() {
            return bundle;
        }

        /** The key, then the certificate, as PEM. */
        public Path file() {
            return file;
        }

        public String pem() {
            return bundle.getPrivateKeyPEM() + bundle.getCertificatePEM();
        }

        /** What makes a broker or a Java client show this certificate and trust its authority. */
        public Map<String, String> settings() {
            var settings = new HashMap<>(Authority.this.settings());
            settings.put("ssl.keystore.type", "PEM");
            settings.put("ssl.keystore.location", file.toString());
            return settings;
        }

        public SSLContext sslContext() {
            return sslContextTrusting(Authority.this);
        }

        public SSLContext sslContextTrusting(Authority trusted) {
            try {
                return trusted.contextWith(bundle.toKeyManagerFactory().getKeyManagers());
            } catch (GeneralSecurityException e) {
                throw new IllegalStateException(e);
            }
        }
    }

    private SSLContext contextWith(KeyManager[] keys) {
        try {
            var context = SSLContext.getInstance("TLS");
            context.init(keys, new TrustManager[] {root.toTrustManager()}, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    private static CertificateBuilder current() {
        Instant now = Instant.now();
        return new CertificateBuilder().ecp256().notBefore(now.minus(1, DAYS)).notAfter(now.plus(30, DAYS));
    }

    private static Path fileOf(String name, String text) {
        try {
            return Files.writeString(Scratch.directory("tls").resolve(name), text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
