package io.millrace.server.http;

import io.millrace.log.batch.GzipInput;
import io.millrace.server.common.Quote;
import io.millrace.server.http.reply.HttpError;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Stream;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/** Inflates a compressed body. */
final class ContentCoding {
    private static final Set<String> UNCOMPRESSED = Set.of("", "identity", "chunked");
    private static final Set<String> GZIP = Set.of("gzip", "x-gzip");
    private static final int BUFFER_BYTES = 8 << 10;

    private ContentCoding() {}

    /** Asks for room as the inflated body grows. Null if there is none. */
    static byte @Nullable [] decode(HttpHeaders headers, byte[] body, IntPredicate makeRoom) {
        List<String> codings = Stream.of(HttpHeaderNames.CONTENT_ENCODING, HttpHeaderNames.TRANSFER_ENCODING)
                .flatMap(name -> headers.getAll(name).stream())
                .flatMap(value -> Stream.of(value.split(",", -1)))
                .map(coding -> coding.strip().toLowerCase(Locale.ROOT))
                // Some clients give a character set here.
                .filter(coding -> !UNCOMPRESSED.contains(coding) && !coding.matches("utf-?8"))
                .toList();
        if (codings.isEmpty() || body.length == 0) return body;
        String coding = String.join(", ", codings);
        try {
            if (GZIP.contains(coding)) return gunzip(body, makeRoom);
            if (coding.equals("deflate")) return inflate(body, makeRoom);
        } catch (IOException damaged) {
            throw new HttpError(
                    400,
                    "malformed_request",
                    "Content-Encoding",
                    "The body is not whole " + coding + " data. Compress it, or leave the header out.");
        }
        throw new HttpError(
                        415,
                        "unsupported_encoding",
                        "Content-Encoding",
                        "A body cannot be in " + Quote.of(coding) + ". Use gzip or deflate, once, or send it as it is.")
                .withHeader("Accept-Encoding", "gzip, deflate");
    }

    private static byte @Nullable [] gunzip(byte[] body, IntPredicate makeRoom) throws IOException {
        try (InputStream in = new GzipInput(new ByteArrayInputStream(body), BUFFER_BYTES)) {
            return readAll(in, makeRoom);
        }
    }

    /** The name means zlib's format, but .NET and PHP leave out its header. */
    private static byte @Nullable [] inflate(byte[] body, IntPredicate makeRoom) throws IOException {
        boolean hasHeader = body.length > 1
                && (body[0] & 0x0f) == 8
                && ByteBuffer.wrap(body).getChar() % 31 == 0;
        var inflater = new Inflater(!hasHeader);
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(body), inflater, BUFFER_BYTES)) {
            return readAll(in, makeRoom);
        } finally {
            inflater.end();
        }
    }

    private static byte @Nullable [] readAll(InputStream in, IntPredicate makeRoom) throws IOException {
        var whole = new ByteArrayOutputStream();
        byte[] part = new byte[BUFFER_BYTES];
        for (int sizeBytes; (sizeBytes = in.read(part)) >= 0; ) {
            if (!makeRoom.test(whole.size() + sizeBytes)) return null;
            whole.write(part, 0, sizeBytes);
        }
        return whole.toByteArray();
    }
}
