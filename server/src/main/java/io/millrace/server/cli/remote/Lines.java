package io.millrace.server.cli.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import org.jspecify.annotations.Nullable;

/** The lines of UTF-8 input, the same whether or not it has a byte-order mark, CRLF line ends or empty lines. */
final class Lines {
    /** However it is escaped, a line then fits in a request. */
    private static final int MAX_LINE_BYTES = 1 << 20;

    private final InputStream in;
    private long number;

    Lines(InputStream in) {
        this.in = new BufferedInputStream(in);
    }

    /** Null at the end. */
    @Nullable
    String next() throws IOException {
        var bytes = new ByteArrayOutputStream();
        for (int next; ; ) {
            while ((next = in.read()) >= 0 && next != '\n') {
                if (bytes.size() == MAX_LINE_BYTES)
                    throw new CommandFailure(
                            "Line " + (number + 1) + " is over 1 MiB. Send it with a Kafka client or the HTTP API.");
                bytes.write(next);
            }
            number++;
            String line = decode(bytes.toByteArray());
            if (!line.isEmpty()) return line;
            if (next < 0) return null;
            bytes.reset();
        }
    }

    /** Of the line last returned, from 1. */
    long number() {
        return number;
    }

    /** Whether a further record has begun to arrive. Empty lines before it are passed over. */
    boolean hasMoreAtHand() throws IOException {
        while (in.available() > 0) {
            in.mark(2);
            int next = in.read();
            if (next == '\r' && in.available() > 0) next = in.read();
            if (next != '\n') {
                in.reset();
                return true;
            }
            number++;
        }
        return false;
    }

    private String decode(byte[] bytes) {
        try {
            String line = UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
            return line.substring(
                    number == 1 && line.startsWith("\uFEFF") ? 1 : 0, line.length() - (line.endsWith("\r") ? 1 : 0));
        } catch (CharacterCodingException notText) {
            throw new CommandFailure(
                    "Line " + number + " is not UTF-8. Save the input as UTF-8, or encode it and use --base64.");
        }
    }
}
