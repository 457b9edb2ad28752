package io.millrace.server.http.api;

import io.millrace.coordinator.metadata.Metadata;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.http.HttpServer;
import io.millrace.server.http.Route;
import io.millrace.wire.api.Api;
import java.util.List;

/** The route table of the HTTP API, and what stands behind it. Owned by the HTTP event loop. */
public final class HttpApi {
    public HttpApi(HttpServer server, BrokerConfig config, Metadata metadata, List<Api<?, ?>> apis) {}

    public List<Route> routes() {
        return List.of();
    }
}
