package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.store.simulated.SimulatedStore;
import io.millrace.server.http.reply.HttpError;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class LoginSessionsTest {
    private static final String LOGIN = "Basic YWRhOnRlYQ==";

    private Instant now = Instant.EPOCH;
    private final SimulatedTime time = new SimulatedTime();
    private final SimulatedStore store = new SimulatedStore(time, 1);
    private final LoginSessions sessions = firstBroker(store, "secret");
    private final String session = sessions.seal(LOGIN);

    @Test
    void aSessionHidesItsLoginAndLastsUntilItExpires() {
        assertThat(new String(Base64.getUrlDecoder().decode(session.split(" ", 2)[1]), ISO_8859_1))
                .doesNotContain("YWRh");
        now = now.plus(LoginSessions.LIFETIME).minusMillis(1);
        assertThat(sessions.open(session)).contains(LOGIN);
        now = now.plusMillis(1);
        assertThat(sessions.open(session)).isEmpty();
    }

    @Test
    void anotherClustersSessionAndADamagedOneAreRefused() {
        assertThat(firstBroker(new SimulatedStore(time, 2), "another").open(session))
                .isEmpty();
        for (int length = 0; length < session.length(); length++)
            assertThat(sessions.open(session.substring(0, length))).isEmpty();
        for (String other : List.of(LOGIN, "Session é!"))
            assertThat(sessions.open(other)).isEmpty();
    }

    @Test
    void aLogoutEndsOneSessionOnEveryBrokerAndOutlastsARestart() {
        LoginSessions other = broker(store);
        String second = sessions.seal(LOGIN);
        assertThat(other.open(session)).contains(LOGIN);

        assertThat(settled(sessions.end(session, "ada"))).isCompleted();
        for (LoginSessions each : List.of(sessions, other, broker(store))) {
            assertThat(each.open(session)).isEmpty();
            assertThat(each.open(second)).contains(LOGIN);
        }
    }

    @Test
    void aLogoutThatTheStoreDoesNotTakeFails() {
        store.setDown(true);
        var ended = sessions.end(session, "ada");
        time.advance(Duration.ofSeconds(20));
        assertThat(statusOf(ended)).isEqualTo(503);
    }

    @Test
    void logoutsAreLimitedForEachUserAndGoSomeTimeAfterTheirSessions() {
        for (int i = 0; i < LoginSessions.MAX_LOGOUTS_PER_USER; i++)
            assertThat(logOut("ada")).isEqualTo(200);
        assertThat(logOut("ada")).isEqualTo(429);
        assertThat(logOut("bob")).isEqualTo(200);

        now = now.plus(LoginSessions.LIFETIME);
        assertThat(logOut("ada")).isEqualTo(429);
        now = now.plus(Duration.ofHours(1));
        for (int i = 0; i < 2; i++) assertThat(logOut("ada")).isEqualTo(200);
        assertThat(sessions.metadata().image().logouts()).hasSize(2);
    }

    private int logOut(String user) {
        return statusOf(settled(sessions.end(sessions.seal(LOGIN), user)));
    }

    private static int statusOf(CompletableFuture<?> outcome) {
        return outcome.handle((done, failure) -> failure == null
                        ? 200
                        : HttpError.errorOf(failure).orElseThrow().status())
                .getNow(0);
    }

    private LoginSessions firstBroker(SimulatedStore cluster, String secret) {
        LoginSessions first = broker(cluster);
        assertThat(settled(first.metadata()
                        .update(image -> new MetadataUpdate(image)
                                .putBrokerSecret(secret)
                                .yielding(true))))
                .isCompleted();
        return first;
    }

    private LoginSessions broker(SimulatedStore cluster) {
        var metadata = new MetadataManager(cluster.connect(), time);
        metadata.start();
        time.advance(Duration.ofSeconds(1));
        return new LoginSessions(metadata, () -> now);
    }

    private <T> CompletableFuture<T> settled(CompletableFuture<T> write) {
        time.advance(Duration.ofSeconds(1));
        return write;
    }
}
