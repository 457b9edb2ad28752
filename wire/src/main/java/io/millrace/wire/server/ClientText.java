package io.millrace.wire.server;

/** Makes what a client sent fit for one line of a log. */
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
}
