package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Base64;
import java.util.Optional;
import java.util.function.Supplier;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * What a client may store in place of a password or token: its {@code Authorization} header and an expiry, encrypted with a
 * key that every broker has. The login inside is checked as any other. So a session ends with its password or token, brokers
 * keep nothing, and whoever reads the key from the metadata store still cannot make one up.
 *
 * <pre>
 * format (1 byte), nonce (12 bytes), AES-GCM(expiry in epoch milliseconds (8 bytes), header)
 * </pre>
 */
public record LoginSessions(Supplier<String> brokerSecret, InstantSource clock) {
    static final String SCHEME = "Session";
    static final Duration LIFETIME = Duration.ofHours(8);

    private static final byte FORMAT = 1;
    private static final int NONCE_BYTES = 12;
    private static final int PREFIX_BYTES = 1 + NONCE_BYTES;
    private static final int TAG_BYTES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    public Route route() {
        return Route.post("/session", request -> completedFuture(start(request)))
                .openTo(Route.Audience.USERS);
    }

    private Response start(RouteRequest request) {
        request.query();
        // A session that could start another would never expire.
        String login = request.headers("Authorization").stream()
                .findFirst()
                .filter(header -> !isSession(header))
                .orElseThrow(() -> new HttpError(
                        400, "missing_field", "Authorization", "A session starts only with a password or a token."));
        return Response.ok(JsonObject.of("authorization", seal(login)).with("expires_in_ms", LIFETIME.toMillis()));
    }

    /** From the header of a login to that of a session. */
    String seal(String login) {
        byte[] header = login.getBytes(UTF_8);
        byte[] content = ByteBuffer.allocate(Long.BYTES + header.length)
                .putLong(clock.millis() + LIFETIME.toMillis())
                .put(header)
                .array();
        byte[] session = new byte[PREFIX_BYTES + content.length + TAG_BYTES];
        RANDOM.nextBytes(session);
        session[0] = FORMAT;
        try {
            cipher(Cipher.ENCRYPT_MODE, session).doFinal(content, 0, content.length, session, PREFIX_BYTES);
        } catch (GeneralSecurityException everyJavaHasIt) {
            throw new IllegalStateException(everyJavaHasIt);
        }
        return SCHEME + " " + Base64.getUrlEncoder().withoutPadding().encodeToString(session);
    }

    /** The login within a header. Empty unless that is a session of this cluster which has not expired. */
    Optional<String> open(String authorization) {
        if (!isSession(authorization)) return Optional.empty();
        try {
            byte[] session = Base64.getUrlDecoder()
                    .decode(authorization.substring(SCHEME.length()).strip());
            if (session.length < PREFIX_BYTES + TAG_BYTES || session[0] != FORMAT) return Optional.empty();
            ByteBuffer content = ByteBuffer.wrap(
                    cipher(Cipher.DECRYPT_MODE, session).doFinal(session, PREFIX_BYTES, session.length - PREFIX_BYTES));
            return content.getLong() > clock.millis()
                    ? Optional.of(UTF_8.decode(content).toString())
                    : Optional.empty();
        } catch (IllegalArgumentException | AEADBadTagException notOurs) {
            return Optional.empty();
        } catch (GeneralSecurityException everyJavaHasIt) {
            throw new IllegalStateException(everyJavaHasIt);
        }
    }

    private static boolean isSession(String authorization) {
        return authorization.regionMatches(/* ignoreCase= */ true, 0, SCHEME + " ", 0, SCHEME.length() + 1);
    }

    private Cipher cipher(int mode, byte[] session) throws GeneralSecurityException {
        byte[] key =
                MessageDigest.getInstance("SHA-256").digest(("HTTP session " + brokerSecret.get()).getBytes(UTF_8));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(key, "AES"),
                new GCMParameterSpec(TAG_BYTES * Byte.SIZE, session, 1, NONCE_BYTES));
        return cipher;
    }
}
