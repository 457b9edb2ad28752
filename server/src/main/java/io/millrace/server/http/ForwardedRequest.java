package io.millrace.server.http;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toMap;

import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import io.millrace.server.http.reply.Response;
import io.millrace.wire.api.Principal;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A request that one broker has admitted and another is to serve, and its reply, as they travel between the two. */
public final class ForwardedRequest {
    private ForwardedRequest() {}

    public static ByteBuffer encode(RouteRequest request) {
        RouteRequest.Incoming incoming = request.incoming();
        return new FieldWriter(FieldEncoding.FLEXIBLE)
                .string(incoming.method())
                .string(incoming.target())
                .bytes(incoming.body())
                .bytes(incoming.client().getAddress().getAddress())
                .string(request.caller().principal().name())
                .finish();
    }

    /** The serving broker cannot see the client hang up, so it treats it as one that has stopped sending. */
    static RouteRequest.Incoming decode(ByteBuffer content, Loop loop) {
        var in = new FieldReader(FieldEncoding.FLEXIBLE, content);
        try {
            return new RouteRequest.Incoming(
                    in.string(),
                    in.string(),
                    EmptyHttpHeaders.INSTANCE,
                    in.bytes(),
                    new InetSocketAddress(InetAddress.getByAddress(in.bytes()), 0),
                    completedFuture(AuthenticatedUser.of(new Principal(in.string()))),
                    loop,
                    /* lost= */ new CompletableFuture<>(),
                    () -> true,
                    /* isForwarded= */ true);
        } catch (UnknownHostException badLength) {
            throw new UncheckedIOException(badLength);
        }
    }

    static ByteBuffer encodeReply(Response reply) {
        return new FieldWriter(FieldEncoding.FLEXIBLE)
                .int16(reply.status())
                .string(reply.contentType())
                .bytes(reply.body())
                .array(
                        reply.headers().entrySet(),
                        (out, header) -> out.string(header.getKey()).string(header.getValue()))
                .finish();
    }

    public static Response decodeReply(ByteBuffer content) {
        var in = new FieldReader(FieldEncoding.FLEXIBLE, content);
        return new Response(
                in.int16(),
                in.string(),
                in.bytes(),
                in.array(header -> Map.entry(header.string(), header.string())).stream()
                        .collect(toMap(Map.Entry::getKey, Map.Entry::getValue)));
    }
}
