package io.millrace.server.http.cluster;

import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.ApiMessage;

/** The way to one broker. */
interface Link {
    /** The reply owns its bytes, and may come on any thread. */
    CompletableFuture<ApiMessage> send(ApiMessage request, short version);
}
