package io.millrace.compat.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Patience;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;

/** A client of one broker's HTTP port. Every reply is held against the broker's OpenAPI document. */
public final class Http {
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private static final ObjectMapper JSON = new ObjectMapper();

    private final String url;
    private final OpenApi document;

    public record Reply(int status, JsonNode json) {
        public JsonNode ok() {
            assertThat(status).as(json.toString()).isBetween(200, 201);
            return json;
        }

        /** @param field null if none is to blame */
        String refused(int expectedStatus, String code, String field) {
            assertThat(status + " " + json.path("error").asText() + " "
                            + json.path("field").asText(null))
                    .as(json.toString())
                    .isEqualTo(expectedStatus + " " + code + " " + field);
            return json.get("message").asText();
        }
    }

    private final HttpClient client;
    private final List<String> login;

    public Http(Broker broker) {
        this(broker, CLIENT, List.of());
    }

    /** Of a proxy. */
    public Http(String url) {
        this(url, CLIENT, List.of());
    }

    /** The login is the name and value of a header for every request, or nothing. */
    public Http(Broker broker, HttpClient client, List<String> login) {
        this(broker.httpUrl(), client, login);
    }

    private Http(String url, HttpClient client, List<String> login) {
        this.client = client;
        this.login = login;
        this.url = url;
        document = new OpenApi(exchange("GET", "/openapi.json", new byte[0]).ok());
    }

    static JsonNode parse(String text) {
        try {
            return JSON.readTree(text);
        } catch (JsonProcessingException e) {
            throw new AssertionError(text, e);
        }
    }

    /** One field of each object in an array, as text. */
    static List<String> each(JsonNode array, String field) {
        return array.valueStream().map(item -> item.path(field).asText(null)).toList();
    }

    public Reply get(String target) {
        return send("GET", target, new byte[0]);
    }

    public Reply delete(String target) {
        return send("DELETE", target, new byte[0]);
    }

    /** The body is a format, with ' for ". */
    @SuppressWarnings("AnnotateFormatMethod") // the annotation is not on the class path
    public Reply post(String path, String body, Object... args) {
        return send("POST", path, body.formatted(args).replace('\'', '"').getBytes(UTF_8));
    }

    /** @param headers names and values, in turn */
    Reply send(String method, String target, byte[] body, String... headers) {
        Reply reply = exchange(method, target, body, headers);
        document.check(method, target, body, reply);
        return reply;
    }

    /** Sends exactly these bytes, and returns all that comes back until the broker closes the connection. */
    String raw(String request) {
        try (Socket socket = connect()) {
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Socket connect() throws IOException {
        var socket =
                new Socket(InetAddress.getLoopbackAddress(), URI.create(url).getPort());
        socket.setSoTimeout((int) Patience.LIMIT.toMillis());
        return socket;
    }

    private Reply exchange(String method, String target, byte[] body, String... headers) {
        HttpResponse<String> response = unchecked(method, target, body, headers);
        return new Reply(response.statusCode(), parse(response.body()));
    }

    /** The reply as it came, JSON or not. */
    HttpResponse<String> unchecked(String method, String target, byte[] body, String... headers) {
        var request = HttpRequest.newBuilder(URI.create(url + target)).method(method, BodyPublishers.ofByteArray(body));
        if (headers.length > 0) request.headers(headers);
        if (!login.isEmpty()) request.header(login.get(0), login.get(1));
        return Patience.get(client.sendAsync(request.build(), BodyHandlers.ofString()));
    }
}
