package io.millrace.server.http.api;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.store.simulated.SimulatedStore;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.client.peer.PeerPool;
import io.millrace.server.common.PeerLoop;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.http.LoginSessions;
import io.millrace.server.http.json.Fields;
import io.millrace.server.node.history.ClusterHistory;
import io.millrace.server.replica.Replicas;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What the document says of each route's fields is checked on a running broker, with every request that the tests make. */
class OpenApiTest {
    @Test
    void theDocumentHasExactlyTheRoutesThatAreServed() throws IOException {
        List<String> documented = new ArrayList<>();
        try (InputStream in = HttpApi.class.getResourceAsStream("openapi.json")) {
            Fields.ofBody(in.readAllBytes(), List.of("openapi", "info", "security", "paths", "components"))
                    .get("paths")
                    .entries()
                    .forEach((path, methods) -> methods.entries()
                            .keySet()
                            .forEach(method -> documented.add(method.toUpperCase(Locale.ROOT) + " " + path)));
        }
        var time = new SimulatedTime();
        var metadata = new MetadataManager(new SimulatedStore(time, 1).connect(), time);
        // It sends nothing, so it needs no way to.
        var client =
                new ClusterClient(1, metadata, null, new PeerPool(new PeerLoop(time, null), metadata, ""), null, null);
        var salvage = new SalvageRoute(1, metadata, new Replicas(metadata), Runnable::run);
        var api = new HttpApi(
                List.of(client),
                BrokerConfig.of(Map.of()),
                metadata,
                null,
                new GroupLag(client),
                salvage,
                new ClusterHistory(time),
                Runnable::run);
        assertThat(Stream.of(
                                api.routes(),
                                new LinkRoutes(null).routes(),
                                new RemoteRoutes(null, null, null).routes(),
                                new LoginSessions(null, null).routes())
                        .flatMap(List::stream))
                .map(route -> route.method() + " " + route.pattern())
                .containsExactlyInAnyOrderElementsOf(documented);
    }
}
