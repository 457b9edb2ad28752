package io.millrace.server.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.Limits;
import io.millrace.server.http.reply.Response;
import io.millrace.wire.api.Quotas;
import io.millrace.wire.server.Transport;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What runs on which loop, and the limits that hold over all of them. Each request has a connection of its own. */
class HttpLoopsTest {
    /** Those that take connections. There is one more. */
    private static final int LOOPS = 4;

    private static final Route.Handler NAMES_THREAD = request -> {
        request.loop().checkInLoop();
        return completedFuture(text(Thread.currentThread().getName()));
    };

    private final List<Socket> sockets = new ArrayList<>();
    private final BlockingQueue<Runnable> passwordChecks = new LinkedBlockingQueue<>();
    private HttpServer server;

    @AfterEach
    void close() throws IOException {
        for (Socket socket : sockets) socket.close();
        server.close();
    }

    @Test
    void onlyMarkedRoutesLeaveTheHomeLoopAndOtherThreadsStartWithClients() throws Exception {
        serve(Map.of(), Route.post("/any", NAMES_THREAD).onAnyLoop(), Route.post("/home", NAMES_THREAD));
        String home = homeThread();
        String pool = home.substring(0, home.lastIndexOf('-') + 1);
        assertThat(Thread.getAllStackTraces().keySet())
                .map(Thread::getName)
                .filteredOn(name -> name.startsWith(pool))
                .containsExactly(home);

        assertThat(onEachLoop("/home", 0)).containsOnly(home);
        assertThat(onEachLoop("/any", 0)).doesNotHaveDuplicates().contains(home);
    }

    @Test
    void aSingleLoopServesEverything() throws Exception {
        serve(
                1,
                Map.of(),
                Route.post("/any", NAMES_THREAD).onAnyLoop(),
                Route.post("/read", NAMES_THREAD)
                        .carrying(Quotas.Kind.FETCHED_BYTES)
                        .onAnyLoop());
        assertThat(onEachLoop("/any", 0)).containsOnly(homeThread());
        assertThat(onEachLoop("/read", 0)).containsOnly(homeThread());
    }

    @Test
    void closingEndsTheThreadOfEveryLoop() throws Exception {
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Route.Handler notesThread = request -> {
            threads.add(Thread.currentThread());
            return completedFuture(text(""));
        };
        serve(
                LOOPS,
                Map.of(),
                Route.post("/read", notesThread)
                        .carrying(Quotas.Kind.FETCHED_BYTES)
                        .onAnyLoop());
        onEachLoop("/read", 0);

        server.close();
        for (Thread thread : threads) thread.join(60_000);
        assertThat(threads).hasSize(LOOPS).noneMatch(Thread::isAlive);
    }

    @Test
    void readsTakeEveryLoopInTurn() throws Exception {
        serve(
                LOOPS,
                Map.of(),
                Route.post("/read", NAMES_THREAD)
                        .carrying(Quotas.Kind.FETCHED_BYTES)
                        .onAnyLoop());
        assertThat(onEachLoop("/read", 0)).doesNotHaveDuplicates();
    }

    @Test
    void bodiesTooLargeToParseSideBySideGoToTheHomeLoop() throws Exception {
        long parsedBytes = HttpLimits.parsedBytes(Runtime.getRuntime().maxMemory());
        int loops = (int) (parsedBytes / HttpLimits.MAX_BODY_BYTES) + LOOPS + 1;
        serve(loops, Map.of(), Route.post("/any", NAMES_THREAD).onAnyLoop());
        int largest = (int) (parsedBytes / loops);

        assertThat(onEachLoop("/any", largest + 1)).containsOnly(homeThread());
        assertThat(onEachLoop("/any", largest)).doesNotHaveDuplicates();
    }

    @Test
    void aHandlerLearnsOnItsOwnLoopThatItsClientHasGone() throws Exception {
        var serving = new CountDownLatch(LOOPS);
        var told = new LinkedBlockingQueue<String>();
        serve(Map.of(), Route.post("/wait", request -> {
            request.onLost(() -> told.add(Thread.currentThread().getName()));
            serving.countDown();
            return new CompletableFuture<>();
        }));
        for (int i = 0; i < LOOPS; i++) send("/wait", "", 0);
        assertThat(serving.await(1, MINUTES)).isTrue();

        for (Socket socket : sockets) {
            socket.setSoLinger(true, 0);
            socket.close();
            assertThat(told.poll(1, MINUTES)).isEqualTo(homeThread());
        }
    }

    @Test
    void connectionsAreLimitedOverAllLoops() throws Exception {
        serve(
                Map.of("max.connections.per.ip", "2"),
                Route.post("/any", NAMES_THREAD).onAnyLoop());
        for (int i = 0; i < 2; i++) {
            Socket kept = sendKeepingAlive("/any");
            assertThat(kept.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 200");
        }
        for (int i = 0; i < LOOPS; i++) assertThat(replyOn(connect())).contains("503", "overloaded");
    }

    @Test
    void loginsAreSharedAndLimitedOverAllLoops() throws Exception {
        serve(
                Map.of(
                        "listeners", "SASL_PLAINTEXT://127.0.0.1:0",
                        "security.inter.broker.protocol", "SASL_PLAINTEXT",
                        "sasl.mechanism.inter.broker.protocol", "PLAIN",
                        "sasl.enabled.mechanisms", "PLAIN",
                        "listener.name.sasl_plaintext.plain.sasl.jaas.config",
                                "org.apache.kafka.common.security.plain.PlainLoginModule required user_ann=\"0\";"),
                Route.post("/any", NAMES_THREAD).onAnyLoop());
        Queue<Runnable> running = new LinkedBlockingQueue<>();
        for (int guess = 0; guess < 32; guess++) {
            send("/any", login(guess), 0);
            running.add(passwordChecks.poll(1, MINUTES));
        }
        for (int i = 0; i < LOOPS; i++)
            assertThat(replyOn(send("/any", login(100 + i), 0))).contains("429", "too_many_logins");

        List<Socket> sharing = new ArrayList<>();
        for (int i = 0; i < LOOPS; i++) {
            Socket socket = send("/any", login(0) + "Expect: 100-continue\r\n", 0);
            assertThat(socket.getInputStream().readNBytes(12)).asString().isEqualTo("HTTP/1.1 100");
            sharing.add(socket);
        }
        running.forEach(Runnable::run);
        for (Socket socket : sharing) assertThat(replyOn(socket)).contains("200 OK");
        assertThat(passwordChecks).isEmpty();
    }

    @Test
    void closingLetsTheRequestsOfEveryLoopFinish() throws Exception {
        var serving = new CountDownLatch(LOOPS);
        var lastReply = new CompletableFuture<Response>();
        serve(
                Map.of(),
                Route.post("/wait", request -> {
                            serving.countDown();
                            return lastReply;
                        })
                        .onAnyLoop());
        server.home().execute(() -> server.beforeClosing(() -> lastReply.completeAsync(() -> text("done"))));
        for (int i = 0; i < LOOPS; i++) sendKeepingAlive("/wait").shutdownOutput();
        assertThat(serving.await(1, MINUTES)).isTrue();

        server.close();
        for (Socket socket : sockets)
            assertThat(replyOn(socket)).contains("connection: close").endsWith("done");
    }

    private void serve(Map<String, String> settings, Route... routes) throws IOException {
        serve(LOOPS + 1, settings, routes);
    }

    private void serve(int loops, Map<String, String> settings, Route... routes) throws IOException {
        BrokerConfig config = BrokerConfig.of(settings);
        AccessPolicy policy = Policies.of(config, passwordChecks::add);
        server = new HttpServer(URI.create("http://127.0.0.1:0"), null, Transport::dialer, new Limits(config));
        server.serve(loops, List.of(), policy, all -> List.of(routes));
    }

    private String homeThread() {
        return CompletableFuture.supplyAsync(() -> Thread.currentThread().getName(), server.home())
                .join();
    }

    /** The bodies of the replies on connections in a row, which go to different loops. */
    private List<String> onEachLoop(String path, int bodyBytes) throws IOException {
        List<String> bodies = new ArrayList<>();
        for (int i = 0; i < LOOPS; i++) {
            String reply = replyOn(send(path, "", bodyBytes));
            bodies.add(reply.substring(reply.lastIndexOf('\n') + 1));
        }
        return bodies;
    }

    private Socket send(String path, String headers, int bodyBytes) throws IOException {
        Socket socket = connect();
        String head = "POST " + path + " HTTP/1.1\r\nConnection: close\r\nContent-Length: " + bodyBytes + "\r\n";
        socket.getOutputStream().write((head + headers + "\r\n" + " ".repeat(bodyBytes)).getBytes(UTF_8));
        return socket;
    }

    private Socket sendKeepingAlive(String path) throws IOException {
        Socket socket = connect();
        socket.getOutputStream().write(("POST " + path + " HTTP/1.1\r\n\r\n").getBytes(UTF_8));
        return socket;
    }

    private Socket connect() throws IOException {
        var socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(server.url()).getPort());
        sockets.add(socket);
        socket.setSoTimeout(60_000);
        return socket;
    }

    private static String replyOn(Socket socket) throws IOException {
        return new String(socket.getInputStream().readAllBytes(), UTF_8);
    }

    private static String login(int password) {
        return "Authorization: Basic " + Base64.getEncoder().encodeToString(("ann:" + password).getBytes(UTF_8))
                + "\r\n";
    }

    private static Response text(String body) {
        return Response.of(200, "text/plain", body.getBytes(UTF_8));
    }
}
