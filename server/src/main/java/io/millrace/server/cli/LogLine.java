package io.millrace.server.cli;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.StackTraceElementProxy;
import ch.qos.logback.core.LayoutBase;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.HexFormat;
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
                .append(escaped(String.valueOf(event.getFormattedMessage())))
                .append('\n');
        for (IThrowableProxy cause = event.getThrowableProxy(); cause != null; cause = cause.getCause()) {
            text.append("  caused by ")
                    .append(escaped(cause.getClassName() + ": " + cause.getMessage()))
                    .append('\n');
            for (StackTraceElementProxy frame : cause.getStackTraceElementProxyArray()) {
                text.append("    ").append(frame).append('\n');
            }
        }
        return text.toString();
    }

    public static String escaped(String message) {
        var text = new StringBuilder(message.length());
        for (int at = 0; at < message.length(); at++) {
            char c = message.charAt(at);
            switch (Character.getType(c)) {
                case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR ->
                    text.append(c == '\n' ? "\\n" : "\\u" + HexFormat.of().toHexDigits(c));
                default -> text.append(c);
            }
        }
        return text.toString();
    }
}
