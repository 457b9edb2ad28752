package io.millrace.server.http.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.coordinator.metadata.MetadataUnavailable;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.consumer.UnreadableRecord;
import io.millrace.server.common.Futures;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A refusal. Throw it from a handler, or fail the handler's future with it. The message names the cause and the fix. */
public class HttpError extends RuntimeException {
    private final int status;
    private final String code;
    private final @Nullable String field;
    private final transient Map<String, String> headers = new HashMap<>();
    private final transient Map<String, Long> offsets = new LinkedHashMap<>();

    public HttpError(int status, String code, String message) {
        this(status, code, null, message);
    }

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

    /** What a request failed with, unless that is a fault of the broker's own. */
    public static Optional<HttpError> errorOf(Throwable failure) {
        Throwable cause = Futures.unwrap(failure);
        if (cause instanceof ClientException refusal) return Optional.of(of(refusal));
        if (cause instanceof MetadataUnavailable)
            return Optional.of(new HttpError(503, "request_timed_out", String.valueOf(cause.getMessage())));
        return cause instanceof HttpError refusal ? Optional.of(refusal) : Optional.empty();
    }

    public static HttpError of(ClientException refusal) {
        var error = new HttpError(
                statusOf(refusal.kind()), refusal.code(), refusal.field(), String.valueOf(refusal.getMessage()));
        if (refusal instanceof UnreadableRecord record) {
            error.offsets.put("offset", record.offset());
            record.nextOffset().ifPresent(next -> error.offsets.put("next_offset", next));
        }
        return error;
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
        offsets.forEach(json::with);
        return json.withAny("field", field);
    }

    public Response toResponse() {
        var response = new Response(status, Response.JSON, toJson().toLine(), headers);
        return status == 503 ? response.withHeader("Retry-After", "1") : response;
    }

    private static int statusOf(ClientException.Kind kind) {
        return switch (kind) {
            case INVALID -> 400;
            case FORBIDDEN -> 403;
            case NOT_FOUND -> 404;
            case CONFLICT -> 409;
            case TOO_LARGE -> 413;
            case UNPROCESSABLE -> 422;
            case NOT_ATTEMPTED -> 424;
            case TOO_MANY -> 429;
            case INTERNAL -> 500;
            case UNAVAILABLE -> 503;
            case OUTCOME_UNKNOWN -> 504;
        };
    }

    /** Quoting a client can leave half of a surrogate pair, and strict JSON readers refuse a reply that has one. */
    private static String wellFormed(String text) {
        return new String(text.getBytes(UTF_8), UTF_8);
    }
}
