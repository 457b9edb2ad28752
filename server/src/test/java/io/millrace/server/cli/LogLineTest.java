package io.millrace.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.LoggingEvent;
import org.junit.jupiter.api.Test;

class LogLineTest {
    @Test
    void aClientsTextCannotStartALineOrDriveATerminal() {
        String hostile = "ü\nERROR forged" + (char) 27 + "[2J";
        var logger = new LoggerContext().getLogger("io.millrace.Example");
        var event =
                new LoggingEvent("", logger, Level.WARN, "Client {}", new Exception(hostile), new Object[] {hostile});
        event.setTimeStamp(0);

        assertThat(new LogLine().doLayout(event).lines())
                .startsWith(
                        "1970-01-01T00:00:00.000Z WARN Example: Client ü\\nERROR forged\\u001b[2J",
                        "  caused by java.lang.Exception: ü\\nERROR forged\\u001b[2J");
    }
}
