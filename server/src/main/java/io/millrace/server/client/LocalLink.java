package io.millrace.server.client;

import static java.util.Objects.requireNonNull;

import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.PreauthorizedClient;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ClientConnection;
import io.millrace.wire.api.Principal;
import io.millrace.wire.api.RequestContext;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Supplier;
import org.apache.kafka.common.protocol.ApiMessage;

/** Hands requests to this broker's own handlers, with no socket and no encoding between. */
public final class LocalLink {
    private final Map<Short, Api<?, ?>> apis = new HashMap<>();
    private final String listenerName;
    private final ScheduledExecutorService eventLoop;

    public LocalLink(List<? extends Api<?, ?>> apis, String listenerName, ScheduledExecutorService eventLoop) {
        apis.forEach(api -> this.apis.put(api.spec().key().id, api));
        this.listenerName = listenerName;
        this.eventLoop = eventLoop;
    }

    /** The reply owns its bytes, and may come on any thread. */
    @SuppressWarnings("unchecked") // each handler is filed under the key of the requests that it takes
    public CompletableFuture<ApiMessage> send(ApiMessage request, short version, Caller caller) {
        var api = (Api<ApiMessage, ?>) requireNonNull(apis.get(request.apiKey()));
        return api.handle(request, new LocalCall(version, caller, listenerName, eventLoop))
                .thenApply(BorrowedBytes::toHeap);
    }

    /** A connection that carries one request, and always waits for the reply. */
    private record LocalCall(short version, Caller caller, String listenerName, ScheduledExecutorService eventLoop)
            implements RequestContext, ClientConnection, PreauthorizedClient {
        @Override
        public Access access() {
            return caller.access();
        }

        @Override
        public String clientId() {
            return Caller.CLIENT_ID;
        }

        @Override
        public ClientConnection client() {
            return this;
        }

        @Override
        public InetSocketAddress remoteAddress() {
            return caller.address();
        }

        @Override
        public Principal principal() {
            return caller.principal();
        }

        @Override
        public <T> T attachment(Class<T> type, Supplier<T> initial) {
            return initial.get();
        }

        @Override
        public void applied() {}

        @Override
        public void withholdReply() {}

        @Override
        public void onAbandoned(Runnable action) {}

        @Override
        public void disconnect(String reason) {}
    }
}
