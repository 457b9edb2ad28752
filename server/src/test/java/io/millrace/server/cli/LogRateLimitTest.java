package io.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import org.junit.jupiter.api.Test;
import org.slf4j.Logger;

class LogRateLimitTest {
    private final LoggerContext loggers = new LoggerContext();
    private final ListAppender<ILoggingEvent> written = new ListAppender<>();
    private long nowNs;

    LogRateLimitTest() {
        loggers.addTurboFilter(new LogRateLimit(() -> nowNs));
        written.start();
        loggers.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(written);
    }

    @Test
    void aFloodIsCutShortAndCountedAndHidesNothingElse() {
        Logger connection = loggers.getLogger("io.millrace.wire.server.Connection");
        for (int i = 0; i < 1000; i++) connection.warn("malformed {}", i);
        assertThat(written.list).hasSize(LogRateLimit.BURST_LINES);

        written.list.clear();
        connection.error("a bug");
        nowNs += LogRateLimit.NANOS_PER_LINE;
        connection.warn("later");
        assertThat(written.list)
                .map(ILoggingEvent::getFormattedMessage)
                .containsExactly(
                        "a bug",
                        "Left out 900 WARN lines of io.millrace.wire.server.Connection, which came too fast",
                        "later");
    }

    @Test
    void theBrokersOwnLinesAreNotLimited() {
        for (int i = 0; i < 1000; i++)
            loggers.getLogger("io.millrace.server.replica.Leader").info("line {}", i);
        assertThat(written.list).hasSize(1000);
    }
}
