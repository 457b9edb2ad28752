package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.UpdateResult;
import io.millrace.coordinator.metadata.record.Logout;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;

/**
 * What a client may store in place of a password or token: its {@code Authorization} header and an expiry, encrypted with a
 * key that every broker has. The login inside is checked as any other. So a session ends with its password or token, and
 * whoever reads the key from the metadata store still cannot make one up. Brokers keep nothing of a session until a
 * {@link Logout}, which names it by its nonce.
 *
 * <pre>
 * format (1 byte), nonce (12 bytes), AES-GCM(expiry in epoch milliseconds (8 bytes), header)
 * </pre>
 */
public record LoginSessions(MetadataManager metadata, InstantSource clock) {
    static final String SCHEME = "Session";
    static final Duration LIFETIME = Duration.ofHours(8);
    static final int MAX_LOGOUTS_PER_USER = 100;

    private static final int MAX_LOGOUTS = 10_000;

    /** How long a logout outlasts its session, for brokers whose clocks are behind. */
    private static final Duration CLOCK_MARGIN = Duration.ofHours(1);

    private static final byte FORMAT = 1;
    private static final int NONCE_BYTES = 12;
    private static final int PREFIX_BYTES = 1 + NONCE_BYTES;
    private static final int TAG_BYTES = 16;
    private static final SecureRandom RANDOM = new SecureRandom();

    private record Session(String id, long expiryMs, String login) {}

    public List<Route> routes() {
        return List.of(
                Route.post("/session", request -> completedFuture(start(request)))
                        .openTo(Route.Audience.USERS),
                Route.delete("/session", this::end).openTo(Route.Audience.USERS));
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

    private CompletableFuture<Response> end(RouteRequest request) {
        request.query();
        String authorization =
                request.headers("Authorization").stream().findFirst().orElse("");
        return end(authorization, request.caller().principal().name())
                .thenApply(ended -> Response.ok(JsonObject.of("ended", ended)));
    }

    /** Completes once the store has the logout. Each logout also removes some that are no longer needed. */
    CompletableFuture<Boolean> end(String authorization, String user) {
        Session session = decrypt(authorization)
                .orElseThrow(() -> new HttpError(
                        400, "missing_field", "Authorization", "Authorization must be the session that is to end."));
        return metadata.update(image -> {
            if (image.isLoggedOut(session.id())) return UpdateResult.none(true);
            var update = new MetadataUpdate(image).putLogout(new Logout(session.id(), user, session.expiryMs()));
            List<Logout> kept = new ArrayList<>();
            image.logouts().forEach(earlier -> {
                if (earlier.expiryMs() + CLOCK_MARGIN.toMillis() > clock.millis()) kept.add(earlier);
                else if (!update.isFull()) update.deleteLogout(earlier);
            });
            long own =
                    kept.stream().filter(earlier -> earlier.user().equals(user)).count();
            if (own >= MAX_LOGOUTS_PER_USER || kept.size() >= MAX_LOGOUTS) {
                throw new HttpError(
                        429,
                        "too_many_logouts",
                        "Too many sessions have been ended lately. This one lasts until it expires, or its password or token does.");
            }
            return update.yielding(true);
        });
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

    /** The login within a header. Empty unless that is a session of this cluster which has neither expired nor been ended. */
    Optional<String> open(String authorization) {
        return decrypt(authorization)
                .filter(session ->
                        session.expiryMs() > clock.millis() && !metadata.image().isLoggedOut(session.id()))
                .map(Session::login);
    }

    private Optional<Session> decrypt(String authorization) {
        if (!isSession(authorization)) return Optional.empty();
        try {
            byte[] session = Base64.getUrlDecoder()
                    .decode(authorization.substring(SCHEME.length()).strip());
            if (session.length < PREFIX_BYTES + TAG_BYTES || session[0] != FORMAT) return Optional.empty();
            ByteBuffer content = ByteBuffer.wrap(
                    cipher(Cipher.DECRYPT_MODE, session).doFinal(session, PREFIX_BYTES, session.length - PREFIX_BYTES));
            String id = HexFormat.of().formatHex(session, 1, PREFIX_BYTES);
            return Optional.of(
                    new Session(id, content.getLong(), UTF_8.decode(content).toString()));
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
        String secret = metadata.image().brokerSecret().orElseThrow();
        byte[] key = MessageDigest.getInstance("SHA-256").digest(("HTTP session " + secret).getBytes(UTF_8));
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(
                mode,
                new SecretKeySpec(key, "AES"),
                new GCMParameterSpec(TAG_BYTES * Byte.SIZE, session, 1, NONCE_BYTES));
        return cipher;
    }
}
