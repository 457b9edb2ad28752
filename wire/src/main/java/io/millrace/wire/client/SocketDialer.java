package io.millrace.wire.client;

import io.millrace.wire.peer.ConnectionRefused;
import io.millrace.wire.peer.Dialer;
import io.millrace.wire.peer.PeerConnection;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** Dials over TCP. */
public final class SocketDialer implements Dialer {
    private static final int CONNECT_TIMEOUT_MS = 5_000;

    private final Bootstrap template;
    private final EventLoop loop;
    private final Executor resolver;
    private final String clientId;

    /**
     * @param template has the kind of channel and its allocator, and no loop or handler
     * @param resolver looks up host names, which blocks
     */
    public SocketDialer(Bootstrap template, EventLoop loop, Executor resolver, String clientId) {
        this.template = template;
        this.loop = loop;
        this.resolver = resolver;
        this.clientId = clientId;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // both outcomes are handed on
    public CompletableFuture<PeerConnection> dial(String host, int port) {
        var dialed = new CompletableFuture<PeerConnection>();
        CompletableFuture.supplyAsync(() -> new InetSocketAddress(host, port), resolver)
                .whenCompleteAsync(
                        (address, failure) -> {
                            if (failure != null) {
                                dialed.completeExceptionally(failure.getCause());
                            } else if (address.isUnresolved()) {
                                dialed.completeExceptionally(new UnknownHostException(host));
                            } else {
                                connect(address, dialed);
                            }
                        },
                        loop);
        return dialed;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the listener hands on both outcomes
    private void connect(InetSocketAddress address, CompletableFuture<PeerConnection> dialed) {
        var peer = new SocketPeer(address.getHostString() + ":" + address.getPort(), clientId);
        ChannelFuture connecting = template.clone(loop)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_TIMEOUT_MS)
                .option(ChannelOption.SO_KEEPALIVE, true)
                .handler(peer)
                .connect(address);
        connecting.addListener(attempt -> {
            if (attempt.isSuccess()) {
                if (!dialed.complete(peer)) {
                    peer.close();
                }
            } else if (isRefusal(attempt.cause())) {
                dialed.completeExceptionally(new ConnectionRefused(address.getHostString(), address.getPort()));
            } else {
                dialed.completeExceptionally(attempt.cause());
            }
        });
    }

    /** Timeouts are {@link ConnectException}s too, and only the text tells them apart. Epoll's has the errno. */
    private static boolean isRefusal(Throwable failure) {
        String text = String.valueOf(failure.getMessage());
        return failure instanceof ConnectException
                && (text.contains("Connection refused") || text.contains("error(-111)"));
    }
}
