package io.millrace.server.api.share;

import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.LogRanges;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.node.Node;
import io.millrace.server.security.access.GuardedApi;
import io.millrace.server.share.DeadLetterReminder;
import io.millrace.server.share.ShareService;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;

/** The APIs of share groups. */
public final class ShareApis {
    private ShareApis() {}

    /**
     * Also makes the service behind them.
     *
     * @param others the broker's other APIs, with which share partitions look up offsets and write dead letters
     * @param clients makes a client with the broker's own rights over some APIs. Its loop will own the share partitions.
     */
    public static List<GuardedApi<?, ?>> of(
            BrokerConfig config,
            Node node,
            ShareCoordinator coordinator,
            List<GuardedApi<?, ?>> others,
            Function<List<GuardedApi<?, ?>>, ClusterClient> clients,
            Executor workers) {
        MetadataManager metadata = node.metadata();
        var states = new ShareStateApi(coordinator);
        ClusterClient client =
                clients.apply(Stream.concat(others.stream(), Stream.of(states)).toList());
        var service = new ShareService(config, client, node.replicas(), node.fetches(), workers);
        new DeadLetterReminder(coordinator, client, service).start();
        return List.of(
                states,
                new ShareGroupHeartbeatApi(coordinator),
                new ShareGroupDescribeApi(coordinator),
                new ShareFetchApi(service, metadata),
                new ShareAcknowledgeApi(service, metadata),
                new DescribeShareGroupOffsetsApi(coordinator, config, client, new LogRanges(client)),
                new AlterShareGroupOffsetsApi(coordinator, metadata),
                new DeleteShareGroupOffsetsApi(coordinator, metadata));
    }
}
