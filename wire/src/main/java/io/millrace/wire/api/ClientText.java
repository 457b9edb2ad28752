package io.millrace.wire.api;

import java.util.HexFormat;

/** Makes what a client sent fit for one line of a log or a terminal. */
public final class ClientText {
    private static final int MAX_CHARS = 160;

    private ClientText() {}

    /** In quotes, cut short if long, and with everything but printable ASCII escaped. */
    public static String quote(String text) {
        var quoted = new StringBuilder("\"");
        text.chars().limit(MAX_CHARS).forEach(c -> {
            if (c == '"' || c == '\\') {
                quoted.append('\\').append((char) c);
            } else if (c < ' ' || c > '~') {
                quoted.append(String.format("\\u%04x", c));
            } else {
                quoted.append((char) c);
            }
        });
        return quoted.append(text.length() > MAX_CHARS ? "\"..." : "\"").toString();
    }

    /** Whole, with only what could start a line or drive a terminal escaped. */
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
