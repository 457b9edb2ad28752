package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;

import io.millrace.coordinator.balance.BalancerSettings;
import io.millrace.coordinator.membership.LeaseKeeper;
import io.millrace.coordinator.metadata.Endpoint;
import io.millrace.server.api.fetch.FetchService;
import io.millrace.server.node.NodeSettings;
import io.millrace.server.replica.ReplicaKeeper;
import io.millrace.server.replica.fetcher.FetcherSettings;
import java.time.Duration;
import java.util.List;
import java.util.Random;

/** The size and settings of a simulated cluster. Limits are small, so that a short run meets them. */
record Profile(int brokers, Duration lease, Duration maxLag, int fetchersPerLeader, int maxFetchBytes) {
    static final String LISTENER = "PLAINTEXT";

    static Profile random(Random random) {
        return new Profile(
                random.nextBoolean() ? 3 : random.nextInt(4, 6),
                ofMillis(random.nextInt(1500, 4001)),
                ofMillis(random.nextInt(600, 5000)),
                random.nextInt(1, 3),
                random.nextBoolean() ? 300 : 1 << 20);
    }

    NodeSettings settingsOf(int nodeId) {
        var topics = new TopicRules();
        return new NodeSettings(
                nodeId,
                List.of(new Endpoint(LISTENER, Integer.toString(nodeId), 9092)),
                rackOf(nodeId),
                new LeaseKeeper.Terms(lease, ofMillis(500)),
                topics,
                new ReplicaKeeper.Settings(maxLag, topics::logConfig),
                new FetcherSettings(LISTENER, fetchersPerLeader, ofMillis(500), maxFetchBytes, 3 * maxFetchBytes),
                new FetchService.Settings(1 << 20, 1000, true),
                new BalancerSettings(false, ofMillis(2000), 4, false, ofMillis(2000)),
                topics);
    }

    static String rackOf(int nodeId) {
        return "rack-" + nodeId % 3;
    }
}
