package io.millrace.server.http.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** A refusal. Throw it from a handler, or fail the handler's future with it. The message names the cause and the fix. */
public class HttpError extends RuntimeException {
    private static final int MAX_QUOTED_CHARS = 100;

    private final int status;
    private final String code;
    private final @Nullable String field;
    private final transient Map<String, String> headers = new HashMap<>();

    public HttpError(int status, String code, @Nullable String field, String message) {
        super(wellFormed(message), null, false, false);
        this.status = status;
        this.code = code;
        this.field = field == null ? null : wellFormed(field);
    }

    /** A 400, whose complaint continues a sentence that starts with the field's name. */
    public static HttpError invalid(String field, String complaint) {
        return new HttpError(400, "invalid_field", field, field + " " + complaint);
    }

    /** A client's text, cut to a length that suits a message. */
    public static String quote(String text) {
        return "'" + (text.length() > MAX_QUOTED_CHARS ? text.substring(0, MAX_QUOTED_CHARS) + "..." : text) + "'";
    }

    /** What a future failed with, without the wrapper that its later stages add. */
    public static Throwable unwrap(Throwable failure) {
        return failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure;
    }

    public int status() {
        return status;
    }

    /** The same refusal, blamed on a field of the request. */
    public HttpError about(String blamedField) {
        return new HttpError(status, code, blamedField, String.valueOf(getMessage()));
    }

    public HttpError withHeader(String name, String value) {
        headers.put(name, value);
        return this;
    }

    public JsonObject toJson() {
        JsonObject json = JsonObject.of("error", code).with("message", getMessage());
        return field == null ? json : json.with("field", field);
    }

    public Response toResponse() {
        var response = new Response(status, Response.JSON, toJson().toLine(), headers);
        return status == 503 ? response.withHeader("Retry-After", "1") : response;
    }

    /** Quoting a client can leave half of a surrogate pair, and strict JSON readers refuse a reply that has one. */
    private static String wellFormed(String text) {
        return new String(text.getBytes(UTF_8), UTF_8);
    }
}
