package io.millrace.server.node;

import io.millrace.coordinator.balance.BalancerSettings;
import io.millrace.coordinator.membership.LeaseKeeper;
import io.millrace.coordinator.metadata.Endpoint;
import io.millrace.coordinator.metadata.TopicPolicy;
import io.millrace.server.api.fetch.FetchService;
import io.millrace.server.replica.ReplicaKeeper;
import io.millrace.server.replica.ThrottleRules;
import io.millrace.server.replica.fetcher.FetcherSettings;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The settings of a {@link Node}, by the part that follows them. */
public record NodeSettings(
        int nodeId,
        List<Endpoint> endpoints,
        @Nullable String rack,
        LeaseKeeper.Terms lease,
        TopicPolicy topicPolicy,
        ReplicaKeeper.Settings replicas,
        FetcherSettings fetchers,
        FetchService.Settings fetches,
        BalancerSettings balancer,
        ThrottleRules throttles) {}
