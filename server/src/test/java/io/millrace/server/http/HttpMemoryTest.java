package io.millrace.server.http;

import static io.millrace.server.http.HttpLimits.MAX_BODY_BYTES;
import static io.millrace.server.http.HttpLimits.MAX_HELD_BYTES;
import static io.millrace.server.http.HttpLimits.SMALL_BYTES;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.Limits;
import io.millrace.server.http.reply.JsonObject;
import io.millrace.server.http.reply.Response;
import io.millrace.wire.server.Transport;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class HttpMemoryTest {
    private static final int BODIES_THAT_FIT = (int) (MAX_HELD_BYTES / MAX_BODY_BYTES);

    private final BrokerConfig config = BrokerConfig.of(Map.of());
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Test
    void aWriteWhoseReplyFindsNoRoomIsNotSaidToHaveFailed() throws Exception {
        var full = new CountDownLatch(BODIES_THAT_FIT);
        var letGo = new CompletableFuture<Response>();
        var writes = new AtomicInteger();
        Response large = Response.of(200, Response.JSON, new byte[SMALL_BYTES + 1]);
        List<Route> routes = List.of(
                Route.post("/hold", request -> {
                    full.countDown();
                    return letGo;
                }),
                Route.post("/write", request -> {
                    writes.incrementAndGet();
                    return completedFuture(large);
                }),
                Route.get("/read", request -> completedFuture(large)));

        try (var server =
                new HttpServer(URI.create("http://127.0.0.1:0"), null, Transport::dialer, new Limits(config))) {
            server.serve(4, List.of(), Policies.of(config, Runnable::run), loops -> routes);
            byte[] largest = new byte[MAX_BODY_BYTES];
            List<CompletableFuture<HttpResponse<String>>> held = new ArrayList<>();
            while (held.size() < BODIES_THAT_FIT) held.add(send(server, "POST", "/hold", largest));
            assertThat(full.await(1, MINUTES)).isTrue();

            assertThat(statusOf(send(server, "GET", "/read", new byte[0]))).isEqualTo(503);
            assertThat(statusOf(send(server, "POST", "/write", new byte[SMALL_BYTES + 1])))
                    .isEqualTo(503);
            assertThat(writes).hasValue(0);

            HttpResponse<String> unheard =
                    send(server, "POST", "/write", new byte[1]).get(1, MINUTES);
            assertThat(writes).hasValue(1);
            assertThat(unheard.statusCode()).isEqualTo(504);
            assertThat(unheard.body()).contains("outcome_unknown");

            letGo.complete(Response.ok(new JsonObject()));
            for (var reply : held) assertThat(statusOf(reply)).isEqualTo(200);
            assertThat(statusOf(send(server, "POST", "/write", new byte[1]))).isEqualTo(200);
        }
    }

    private CompletableFuture<HttpResponse<String>> send(HttpServer server, String method, String path, byte[] body) {
        return client.sendAsync(
                HttpRequest.newBuilder(URI.create(server.url() + path))
                        .method(method, BodyPublishers.ofByteArray(body))
                        .build(),
                BodyHandlers.ofString());
    }

    private static int statusOf(CompletableFuture<HttpResponse<String>> reply) throws Exception {
        return reply.get(1, MINUTES).statusCode();
    }
}
