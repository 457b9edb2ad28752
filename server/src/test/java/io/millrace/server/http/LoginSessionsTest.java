package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.Test;

class LoginSessionsTest {
    private static final String LOGIN = "Basic YWRhOnRlYQ==";

    private Instant now = Instant.EPOCH;
    private final LoginSessions sessions = new LoginSessions(() -> "secret", () -> now);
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
        assertThat(new LoginSessions(() -> "another", () -> now).open(session)).isEmpty();
        for (int length = 0; length < session.length(); length++)
            assertThat(sessions.open(session.substring(0, length))).isEmpty();
        for (String other : List.of(LOGIN, "Session é!"))
            assertThat(sessions.open(other)).isEmpty();
    }
}
