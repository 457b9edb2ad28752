package io.millrace.wire.server;

import static io.millrace.wire.server.Messages.FETCH_VERSION;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.wire.peer.ConnectionRefused;
import io.millrace.wire.peer.PeerConnection;
import io.millrace.wire.server.Handlers.Started;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DialerTest extends OnEachTransport {
    private static final Duration PATIENT = Duration.ofSeconds(30);

    private ScheduledExecutorService loop;

    @BeforeEach
    void pickLoop() {
        loop = loopback.transport.nextLoop();
    }

    @Test
    void pipelinedRepliesOfAnySizeReachTheirReaders() {
        handlers.onStart(started -> {
            byte[] records = Messages.random(((FetchRequestData) started.request()).maxBytes());
            started.result().complete(Messages.fetched(MemoryRecords.readableRecords(ByteBuffer.wrap(records))));
        });
        PeerConnection peer = dial(loopback.address.getPort()).join();
        List<Integer> sizes = List.of(10, 3_000_000, 0, 70_000, 70_000, 500);
        var replies = sizes.stream()
                .map(size -> fetch(peer, size, PATIENT, Messages::recordsOf))
                .toList();
        for (int i = 0; i < sizes.size(); i++) {
            assertThat(replies.get(i).join()).containsExactly(Messages.random(sizes.get(i)));
        }
    }

    @Test
    void aPortThatNothingListensOnIsARefusal() {
        loopback.server.close();
        await().untilAsserted(() ->
                assertThatThrownBy(dial(loopback.address.getPort())::join).hasCauseInstanceOf(ConnectionRefused.class));
    }

    @Test
    void aTimeoutClosesTheConnectionAndFailsEveryRequest() throws Exception {
        PeerConnection peer = dial(loopback.address.getPort()).join();
        var patient = fetch(peer, 1, PATIENT, reply -> true);
        Started unanswered = handlers.next();
        var hasty = fetch(peer, 1, Duration.ofMillis(10), reply -> true);

        peer.closed().join();
        Stream.of(patient, hasty, fetch(peer, 1, PATIENT, reply -> true))
                .forEach(each -> assertThatThrownBy(each::join).hasCauseInstanceOf(SocketTimeoutException.class));
        unanswered.finish();
    }

    @Test
    void aReaderThatThrowsFailsOnlyItsOwnRequest() {
        handlers.onStart(Started::finish);
        PeerConnection peer = dial(loopback.address.getPort()).join();
        var failing = fetch(peer, 1, PATIENT, reply -> reply.responses().get(0));
        assertThatThrownBy(failing::join).hasCauseInstanceOf(IndexOutOfBoundsException.class);
        assertThat(fetch(peer, 1, PATIENT, reply -> true).join()).isTrue();
    }

    @Test
    void aHangUpFailsTheWaitingRequestAndIsNoRefusal() throws Exception {
        assertThatThrownBy(answeredWith(new byte[] {0, 0, 1, 0, 0})::join)
                .cause()
                .isExactlyInstanceOf(IOException.class)
                .hasMessageContaining("closed the connection");
    }

    @Test
    void aReplyToAnotherRequestBreaksTheConnection() throws Exception {
        byte[] reply = Messages.frame(new byte[] {0, 0, 0, 9, 0}, Messages.encode(new FetchResponseData(), 12));
        assertThatThrownBy(answeredWith(reply)::join).hasMessageContaining("reply 9 came in place of 0");
    }

    @Test
    void aLoopMayStillDialWhileTheTransportCloses() {
        var task = CompletableFuture.runAsync(
                () -> {
                    await().pollInSameThread().until(((EventLoop) loop)::isShuttingDown);
                    var unused = loopback.transport
                            .dialer(loop, "follower")
                            .dial(loopback.address.getAddress().getHostAddress(), loopback.address.getPort());
                },
                loop);
        loopback.transport.close();
        assertThat(task).succeedsWithin(PATIENT);
    }

    private CompletableFuture<Boolean> answeredWith(byte[] bytes) throws IOException {
        try (var listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            var result = fetch(dial(listener.getLocalPort()).join(), 1, PATIENT, reply -> true);
            try (Socket accepted = listener.accept()) {
                Loopback.readFrame(accepted);
                accepted.getOutputStream().write(bytes);
            }
            return result;
        }
    }

    private CompletableFuture<PeerConnection> dial(int port) {
        return onLoop(() -> loopback.transport
                .dialer(loop, "follower")
                .dial(loopback.address.getAddress().getHostAddress(), port));
    }

    private <T> CompletableFuture<T> fetch(
            PeerConnection peer, int size, Duration timeout, Function<FetchResponseData, T> reader) {
        var request = new FetchRequestData().setMaxBytes(size);
        return onLoop(() -> peer.send(request, FETCH_VERSION, timeout, FetchResponseData.class, reader));
    }

    private <T> CompletableFuture<T> onLoop(Supplier<CompletableFuture<T>> call) {
        return CompletableFuture.completedFuture(call).thenComposeAsync(Supplier::get, loop);
    }
}
