package io.millrace.wire.server;

import io.millrace.wire.api.ClientConnection;
import io.millrace.wire.api.ClientText;
import io.millrace.wire.api.Principal;
import io.millrace.wire.frame.Frame;
import io.millrace.wire.frame.FrameReader;
import io.millrace.wire.frame.FrameWriter;
import io.millrace.wire.frame.MalformedFrame;
import io.millrace.wire.server.HeapEstimatingReader.HeapLimitExceeded;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.ApiKeys;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One client's connection. Owned by its event loop; other threads enter through {@link #wake} and
 * {@link ConnectionCloser}.
 *
 * <p>A request is decoded, handled and answered in the read cycle that brought it, and the cycle ends with one flush. A
 * result that completes later wakes the connection, and one wake-up serves all that have completed by then.
 *
 * <p>No request starts while the client is behind with reading its replies, and reading pauses once too many wait, a
 * quota is exceeded or the broker is short of request memory. TCP then pushes back on the client. Epoll reports a
 * hang-up even so; NIO sees it when reading or writing resumes.
 */
@SuppressWarnings("FutureReturnValueIgnored") // however a close goes, channelInactive follows
final class Connection extends ChannelInboundHandlerAdapter implements ClientConnection {
    private static final Logger LOG = LoggerFactory.getLogger(Connection.class);

    private final Channel channel;
    private final String listenerName;
    private final InetSocketAddress remoteAddress;
    private final long connectedNs = System.nanoTime();
    private final RequestDispatcher dispatcher;
    private final FrameReader frames;
    private final RequestQueue requests;
    private final Throttle throttle;
    private final ClientLimits clientLimits;
    private final ConnectionMemory memory;
    private final StallDetector stallWatch;
    private final ConnectionAdmission admission;
    private final @Nullable SaslServerAuthenticator login;
    private final BrokerSecretAuthenticator brokerProof;
    private final IdleTimer idleTimer;
    private final ConnectionCloser closer;
    private final RequestDecoder decoder = new RequestDecoder();
    private final Map<Class<?>, Object> attachments = new HashMap<>();

    private final AtomicBoolean wakeScheduled = new AtomicBoolean();
    private final Runnable serve = this::serve;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    private volatile Principal certified = Principal.ANONYMOUS;
    private FrameWriter writer;
    private boolean paused;
    private boolean closed;

    @SuppressWarnings("NullAway.Init") // handlerAdded comes before any other call
    Connection(
            Channel channel,
            String listenerName,
            InetSocketAddress remoteAddress,
            RequestDispatcher dispatcher,
            WireLimits limits,
            ClientLimits clientLimits) {
        this.channel = channel;
        this.listenerName = listenerName;
        this.remoteAddress = remoteAddress;
        this.dispatcher = dispatcher;
        this.closer = new ConnectionCloser(this, channel);
        this.login = dispatcher
                .loginPolicy(listenerName)
                .map(policy -> new SaslServerAuthenticator(policy, this, channel.eventLoop()))
                .orElse(null);
        this.clientLimits = clientLimits;
        this.brokerProof = new BrokerSecretAuthenticator(clientLimits.brokers(), this);
        this.memory = new ConnectionMemory(clientLimits.memory(), this::standing, this::wake);
        this.frames =
                new FrameReader(channel, new RequestPrecheck(dispatcher.apis(), limits, this), memory::bufferAllowance);
        this.stallWatch =
                new StallDetector(channel.eventLoop(), memory, () -> !paused && frames.heldBytes() > 0, closer::evict);
        this.admission = new ConnectionAdmission(this, channel);
        this.requests = new RequestQueue(limits);
        this.throttle = new Throttle(clientLimits, this, channel.eventLoop());
        this.idleTimer = new IdleTimer(channel.eventLoop(), limits.maxIdle(), this::onIdle);
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        writer = new FrameWriter(context, closer::onCut);
        idleTimer.start();
        admission.start();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object received) {
        memory.onReceived(((ByteBuf) received).readableBytes());
        frames.add((ByteBuf) received);
        boolean finishedAFrame = false;
        try {
            for (Frame frame; !closer.hasBegun() && (frame = frames.next()) != null; ) {
                finishedAFrame = true;
                memory.hold(frame);
                requests.add(frame);
                advance();
            }
            // A follower's first request may be large, and belongs in the brokers' pool from the start.
            if (decoder.lastClientId().isEmpty()
                    && !closer.hasBegun()
                    && !expectsBareToken()
                    && frames.announcedBytes() > 0) {
                decoder.peekClientId(frames.start());
            }
        } catch (MalformedFrame malformed) {
            closer.refuse(malformed);
        }
        if (closer.hasBegun()) frames.discard();
        pace(finishedAFrame);
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        frames.rest();
        idleTimer.touch();
        flush();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        idleTimer.touch();
        if (channel.isWritable() && (requests.hasWaiting() || memory.holdsReplies())) wake();
    }

    /** Has the event loop look at the queue again, soon. */
    void wake() {
        if (wakeScheduled.compareAndSet(false, true)) onLoop(serve);
    }

    /** Sends the replies that are ready, and starts the requests that may start. */
    void serve() {
        wakeScheduled.set(false);
        if (closed) {
            applyLastProduces();
            return;
        }
        advance();
        if (flush()) idleTimer.touch();
    }

    private boolean flush() {
        boolean sent = writer.flush();
        boolean behind = !closed && !channel.isWritable();
        memory.setUnsent(behind ? channel.config().getWriteBufferHighWaterMark() + writer.lastMessageBytes() : 0);
        pace(false);
        return sent;
    }

    /** Accounts for what the connection holds, and pauses or resumes reading. */
    private void pace(boolean finishedAFrame) {
        boolean hasRoom = memory.update(frames, finishedAFrame);
        if (!closed && paused != (!hasRoom || requests.isFull() || throttle.isMuted())) {
            paused = !paused;
            channel.config().setAutoRead(!paused);
        }
        if (closed && memory.isEmpty()) {
            stallWatch.stop();
        } else {
            stallWatch.update();
        }
    }

    private void advance() {
        try {
            do {
                for (InFlightRequest finished; channel.isActive() && (finished = requests.nextToAnswer()) != null; ) {
                    finished.answer(writer);
                }
            } while (channel.isWritable() && startNext());
        } catch (RuntimeException | Error failure) {
            boolean wrapped = failure instanceof CompletionException;
            closer.fail(wrapped && failure.getCause() != null ? failure.getCause() : failure, writer);
        }
    }

    /** Returns whether it is worth calling again. */
    private boolean startNext() {
        Frame next = closer.hasBegun() || throttle.isMuted() ? null : requests.nextToStart();
        try {
            if (next == null || isHeldBack(next) || !memory.mayStart(RequestQueue.isProduce(next))) return false;
            return start(next);
        } catch (MalformedFrame malformed) {
            closer.refuse(malformed);
            return false;
        }
    }

    private boolean start(Frame next) throws MalformedFrame {
        requests.remove(next);
        try {
            InFlightRequest inFlight = dispatcher.start(next, decoder, this);
            if (inFlight == null) return false;
            memory.onStarted(inFlight.weightBytes());
            requests.started(inFlight);
        } catch (HeapLimitExceeded heavy) {
            requests.putBack(next);
            memory.reserveMore();
        }
        return true;
    }

    private boolean isHeldBack(Frame next) throws MalformedFrame {
        return throttle.isOn()
                && isLoggedIn()
                && !expectsBareToken()
                && next.sizeBytes() >= RequestPrecheck.SHORTEST_HEADER_BYTES
                && !isPartOfBrokerProof(RequestDecoder.apiKey(next.bytes()))
                && throttle.holdsBack(RequestDecoder.apiKey(next.bytes()), decoder.clientId(next.bytes()));
    }

    private RequestMemory.Pools standing() {
        if (!isLoggedIn()) return clientLimits.memory().strangers;
        return isBroker() ? clientLimits.memory().brokers : clientLimits.memory().clients;
    }

    /** True for at most two requests. They are exempt from all limits, or a broker could not authenticate. */
    boolean isPartOfBrokerProof(short apiKey) {
        return apiKey == ApiKeys.SASL_AUTHENTICATE.id
                && brokerProof.isUndecided()
                && (login == null || !login.isProving());
    }

    BrokerSecretAuthenticator brokerProof() {
        return brokerProof;
    }

    @Override
    public boolean isProvedBroker() {
        return brokerProof.isProved();
    }

    /** Whether it is exempt from what limits clients. */
    boolean isBroker() {
        return isLoggedIn() && clientLimits.brokers().own(this, decoder.lastClientId());
    }

    /** Completes once it is closed and has no request left to start, which under a quota can be long after the close. */
    CompletableFuture<Void> ended() {
        return ended;
    }

    ConnectionMemory memory() {
        return memory;
    }

    ConnectionAdmission admission() {
        return admission;
    }

    Throttle throttle() {
        return throttle;
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        closed = true;
        idleTimer.stop();
        frames.discard();
        writer.discard();
        requests.dropWaitingExceptProduces();
        applyLastProduces();
    }

    /** A producer with {@code acks=0} hangs up as soon as it has written, and counts on what it wrote being stored. */
    private void applyLastProduces() {
        do {
            requests.abandonStarted();
        } while (startNext());
        if (closer.hasBegun()) requests.dropWaiting();
        if (!requests.hasWaiting()) {
            throttle.stop();
            ended.complete(null);
        }
        memory.close(requests.hasWaiting());
        pace(false);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof IOException) {
            LOG.debug("Lost the connection from {}: {}", this, cause.toString());
            channel.close();
        } else {
            closer.fail(cause, writer);
        }
    }

    /** Runs a handler's callback, so that its failure cannot keep the connection from releasing the other requests. */
    void runGuarded(Runnable callback) {
        try {
            callback.run();
        } catch (RuntimeException failure) {
            LOG.error("A callback failed on the connection from {}", this, failure);
        }
    }

    @Override
    public void disconnect(String reason) {
        closer.disconnect(reason);
    }

    ConnectionCloser closer() {
        return closer;
    }

    private void onIdle() {
        if (!requests.hasStarted()) closer.onIdle();
    }

    void onLoop(Runnable task) {
        try {
            channel.eventLoop().execute(task);
        } catch (RejectedExecutionException shutDown) {
            // A loop closes its channels before it ends, so there is nothing left to do.
        }
    }

    @Override
    public String listenerName() {
        return listenerName;
    }

    @Override
    public InetSocketAddress remoteAddress() {
        return remoteAddress;
    }

    @Override
    public OptionalLong connectedNs() {
        return OptionalLong.of(connectedNs);
    }

    @Override
    public Principal principal() {
        return login == null ? certified : login.principal();
    }

    /** Sets the principal from the client's certificate, before the first request. A SASL login takes precedence. */
    void certify(Principal holder) {
        certified = holder;
    }

    /** Null on a listener without SASL. */
    @Nullable
    SaslServerAuthenticator login() {
        return login;
    }

    /** Whether the client has logged in, or its listener needs no login. */
    boolean isLoggedIn() {
        return login == null || login.isProved();
    }

    boolean expectsBareToken() {
        return login != null && login.expectsBareToken();
    }

    @Override
    public ScheduledExecutorService eventLoop() {
        return channel.eventLoop();
    }

    @Override
    public <T> T attachment(Class<T> type, Supplier<T> initial) {
        T attached = type.cast(attachments.get(type));
        if (attached == null) {
            attached = initial.get();
            attachments.put(type, attached);
        }
        return attached;
    }

    @Override
    public void onClosed(Runnable action) {
        ended.thenRun(action);
    }

    @Override
    public String toString() {
        String address = remoteAddress.getHostString() + ":" + remoteAddress.getPort();
        String clientId = decoder.lastClientId();
        return clientId.isEmpty() ? address : address + " (client " + ClientText.quote(clientId) + ")";
    }
}
