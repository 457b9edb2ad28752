package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.config.ClientCertificates;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.HttpLogin;
import io.millrace.server.http.reply.HttpError;
import io.millrace.server.security.sasl.Accounts;
import io.millrace.wire.api.Principal;
import io.millrace.wire.sasl.SaslStep;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Authenticates HTTP requests. Thread-safe.
 *
 * <p>HTTP repeats its credentials with every request. Requests with the same credentials share one check, which runs on
 * another thread. A success is cached briefly.
 */
final class HttpAuthenticator {
    private static final Duration REMEMBERED = Duration.ofSeconds(1);

    private static final Duration FAILURE_DELAY = Duration.ofMillis(100);
    private static final int MAX_CHECKS_PER_ADDRESS = 32;

    private final AccessPolicy policy;
    private final HttpLogin login;
    private final Accounts accounts;
    private final Loop loop;

    /** By the digest of the header, so that no secret is kept. */
    private final Map<ByteBuffer, CompletableFuture<AuthenticatedUser>> checks = new ConcurrentHashMap<>();

    /** Guarded by this. */
    private final Map<InetAddress, Integer> runningByAddress = new HashMap<>();

    HttpAuthenticator(AccessPolicy policy, Loop loop) {
        this.policy = policy;
        this.login = policy.login();
        this.accounts = policy.accounts();
        this.loop = loop;
    }

    /**
     * Completes on any thread, or fails with an {@link HttpError}.
     *
     * @param certified the holder of the connection's certificate, if it has one
     */
    CompletableFuture<AuthenticatedUser> identify(
            @Nullable String authorization, @Nullable Principal certified, InetAddress address) {
        // Where there are no accounts the header is somebody else's, such as a proxy's.
        if (authorization == null || !(accounts.takesPasswords() || accounts.takesTokens())) {
            if (certified != null && login.certificateSuffices())
                return completedFuture(AuthenticatedUser.of(certified));
            return login.required()
                    ? failedFuture(loginRequired())
                    : completedFuture(AuthenticatedUser.of(Principal.ANONYMOUS));
        }
        if (certified == null && login.secretNeedsCertificate()) return failedFuture(loginRequired());

        String credentials = policy.sessions().open(authorization).orElse(authorization);
        ByteBuffer key = digestOf(credentials);
        CompletableFuture<AuthenticatedUser> known = checks.get(key);
        if (known != null) {
            if (!isRevoked(known)) return known;
            checks.remove(key, known);
        }
        return start(key, credentials, address);
    }

    private static ByteBuffer digestOf(String credentials) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(credentials.getBytes(UTF_8)));
        } catch (NoSuchAlgorithmException everyJavaHasIt) {
            throw new IllegalStateException(everyJavaHasIt);
        }
    }

    private synchronized CompletableFuture<AuthenticatedUser> start(
            ByteBuffer key, String credentials, InetAddress address) {
        CompletableFuture<AuthenticatedUser> startedMeanwhile = checks.get(key);
        if (startedMeanwhile != null) return startedMeanwhile;
        if (runningByAddress.getOrDefault(address, 0) >= MAX_CHECKS_PER_ADDRESS) {
            return failedFuture(new HttpError(
                            429,
                            "too_many_logins",
                            "This address has " + MAX_CHECKS_PER_ADDRESS + " logins under way. Try again.")
                    .withHeader("Retry-After", "1"));
        }
        var user = new CompletableFuture<AuthenticatedUser>();
        checks.put(key, user);
        runningByAddress.merge(address, 1, Integer::sum);
        loop.execute(() -> check(key, credentials, address, user));
        return user;
    }

    private synchronized void end(InetAddress address) {
        runningByAddress.computeIfPresent(address, (same, count) -> count == 1 ? null : count - 1);
    }

    /** False for a check that is still under way or has failed. */
    static boolean isRevoked(CompletableFuture<AuthenticatedUser> check) {
        return check.isDone()
                && !check.isCompletedExceptionally()
                && check.join().isRevoked();
    }

    /** For {@code WWW-Authenticate}. */
    String challenge() {
        List<String> schemes = new ArrayList<>();
        if (accounts.takesPasswords()) schemes.add("Basic realm=\"Millrace\", charset=\"UTF-8\"");
        if (accounts.takesTokens()) schemes.add("Bearer realm=\"Millrace\"");
        return schemes.isEmpty() ? "Certificate realm=\"Millrace\"" : String.join(", ", schemes);
    }

    private void check(
            ByteBuffer key, String authorization, InetAddress address, CompletableFuture<AuthenticatedUser> user) {
        String[] words = authorization.strip().split(" +", 2);
        // Any other first word may be a secret that was sent bare, so it is not for the log.
        String scheme = Stream.of("Basic", "Bearer", LoginSessions.SCHEME)
                .filter(known -> words.length == 2 && known.equalsIgnoreCase(words[0]))
                .findFirst()
                .orElse("none");
        CompletableFuture<SaslStep> verdict = switch (scheme) {
            case "Basic" -> checkPassword(words[1]);
            case "Bearer" -> accounts.checkToken(words[1]);
            case LoginSessions.SCHEME -> malformed("The session has ended, or is not of this cluster. Log in again");
            default -> malformed("Authorization must be Basic or Bearer, and then the credentials");
        };
        loop.await(verdict, (step, failure) -> {
            if (step instanceof SaslStep.Accepted accepted) {
                end(address);
                loop.schedule(
                        accepted.validFor()
                                .filter(left -> left.compareTo(REMEMBERED) < 0)
                                .orElse(REMEMBERED),
                        () -> checks.remove(key, user));
                user.complete(new AuthenticatedUser(accepted.principal(), accepted.revoked()));
                return;
            }
            Throwable refusal = step instanceof SaslStep.Rejected rejected
                    ? refuse(rejected, scheme, address)
                    : new IllegalStateException(failure);
            loop.schedule(FAILURE_DELAY, () -> {
                end(address);
                checks.remove(key, user);
                user.completeExceptionally(refusal);
            });
        });
    }

    private CompletableFuture<SaslStep> checkPassword(String base64) {
        String[] pair;
        try {
            pair = new String(Base64.getDecoder().decode(base64), UTF_8).split(":", 2);
        } catch (IllegalArgumentException notBase64) {
            pair = new String[0];
        }
        return pair.length == 2
                ? accounts.checkPassword(pair[0], pair[1])
                : malformed("Basic credentials must be user:password in base64");
    }

    private static CompletableFuture<SaslStep> malformed(String fault) {
        return completedFuture(new SaslStep.Rejected(null, fault, fault));
    }

    private HttpError refuse(SaslStep.Rejected rejected, String scheme, InetAddress address) {
        policy.audit()
                .loginFailed(
                        address, HttpListener.NAME, scheme, requireNonNullElse(rejected.user(), ""), rejected.reason());
        return new HttpError(
                401, "login_failed", "Authorization", rejected.message().replaceFirst("\\.?$", "."));
    }

    private HttpError loginRequired() {
        List<String> ways = new ArrayList<>();
        String beside = login.secretNeedsCertificate() ? " together with a client certificate" : "";
        if (accounts.takesPasswords()) ways.add("a user and password (Basic)" + beside);
        if (accounts.takesTokens()) ways.add("a token (Bearer)" + beside);
        if (login.certificateSuffices()) ways.add("a client certificate");
        boolean impossible =
                ways.isEmpty() || (login.secretNeedsCertificate() && login.certificates() == ClientCertificates.NONE);
        return new HttpError(
                401,
                "login_required",
                impossible
                        ? "This broker needs a client certificate, and this port takes none. Its operator can give"
                                + " http.listener an https:// URL and set listener.name.http.ssl.client.auth=requested."
                        : "Log in with " + String.join(", or ", ways) + ".");
    }
}
