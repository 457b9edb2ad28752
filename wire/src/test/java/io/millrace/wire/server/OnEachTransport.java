package io.millrace.wire.server;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.epoll.Epoll;
import java.io.IOException;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs a subclass's tests against a real server, once on epoll and once on NIO. */
@ParameterizedClass
@EnumSource(Transport.Kind.class)
@ExtendWith(LeakCheck.class)
@Timeout(60)
abstract class OnEachTransport {
    @Parameter
    Transport.Kind kind;

    Loopback loopback;
    Handlers handlers;

    @BeforeEach
    void startServer() throws IOException {
        assumeTrue(kind == Transport.Kind.NIO || Epoll.isAvailable(), "this system has no epoll");
        loopback = new Loopback(kind);
        handlers = loopback.handlers;
    }

    @AfterEach
    void stopServer() {
        if (loopback != null) {
            loopback.close();
            handlers.cancelUnfinished();
        }
    }

    static ConditionFactory await() {
        return Awaitility.await().pollInterval(Duration.ofMillis(5)).atMost(Duration.ofSeconds(30));
    }
}
