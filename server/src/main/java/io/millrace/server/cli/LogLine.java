package io.millrace.server.cli;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.StackTraceElementProxy;
import ch.qos.logback.core.LayoutBase;
import io.millrace.wire.api.ClientText;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Locale;

/** One event to a line. Messages quote clients, so nothing in them can start a line or drive a terminal. */
public final class LogLine extends LayoutBase<ILoggingEvent> {
    private static final DateTimeFormatter TIME =
            new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

    @Override
    public String doLayout(ILoggingEvent event) {
        String logger = event.getLoggerName();
        var text = new StringBuilder(TIME.format(Instant.ofEpochMilli(event.getTimeStamp())))
                .append(' ')
                .append(event.getLevel())
                .append(' ')
                .append(logger, logger.lastIndexOf('.') + 1, logger.length())
                .append(": ")
                .append(ClientText.escaped(String.valueOf(event.getFormattedMessage())))
                .append('\n');
        for (IThrowableProxy cause = event.getThrowableProxy(); cause != null; cause = cause.getCause()) {
            text.append("  caused by ")
                    .append(ClientText.escaped(cause.getClassName() + ": " + cause.getMessage()))
                    .append('\n');
            for (StackTraceElementProxy frame : cause.getStackTraceElementProxyArray()) {
                text.append("    ").append(frame).append('\n');
            }
        }
        return text.toString();
    }
}
