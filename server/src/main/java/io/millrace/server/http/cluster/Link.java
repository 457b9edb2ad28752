package io.millrace.server.http.cluster;

import org.apache.kafka.common.protocol.ApiMessage;
import java.util.concurrent.CompletableFuture;

/** The way to one broker. */
interface Link {
    /** The reply owns its bytes, and may come on any thread. */
    CompletableFuture<ApiMessage> send(ApiMessage request, short version);
}
