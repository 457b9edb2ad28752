package io.millrace.server.node.history;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.admin.GroupLag;
import io.millrace.server.replica.ClientTraffic;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Measures this broker's traffic since it was last asked, and the lag of the groups that it coordinates. Owned by the client's loop. */
final class ActivityMeter {
    private static final Duration LAG_TIMEOUT = Duration.ofMillis(2500);
    /** Lag is measured every period up to this many groups, every second period up to twice as many, and so on. */
    private static final int GROUPS_PER_PERIOD = 1000;

    private record Counts(long recordsIn, long bytesIn, long bytesOut) {
        static final Counts NONE = new Counts(0, 0, 0);

        Traffic since(Counts earlier, double seconds) {
            return new Traffic(
                    (recordsIn - earlier.recordsIn) / seconds,
                    (bytesIn - earlier.bytesIn) / seconds,
                    (bytesOut - earlier.bytesOut) / seconds);
        }
    }

    private final ClusterClient client;
    private final Replicas replicas;
    private final GroupLag lag;

    private Map<Replica, Counts> counted = Map.of();
    private long countedNs;
    private CompletableFuture<Optional<Map<String, Optional<Long>>>> lags = completedFuture(Optional.empty());
    private int periodsSinceLags;

    ActivityMeter(ClusterClient client, Replicas replicas) {
        this.client = client;
        this.replicas = replicas;
        this.lag = new GroupLag(client);
        this.countedNs = client.loop().nowNs();
    }

    CompletableFuture<Activity> measure() {
        Map<TopicIdPartition, Traffic> partitions = trafficByPartition();
        Map<TopicIdPartition, Traffic> topics = new HashMap<>();
        partitions.forEach((key, traffic) -> topics.merge(TrafficTable.keyOf(key.topicId()), traffic, Traffic::plus));
        Traffic total = topics.entrySet().stream()
                .filter(row -> client.image()
                        .topic(row.getKey().topicId())
                        .filter(Topic::isInternal)
                        .isEmpty())
                .map(Map.Entry::getValue)
                .reduce(Traffic.NONE, Traffic::plus);
        return client.orElseAfter(LAG_TIMEOUT, groupLags(), Optional.empty())
                .thenApply(known ->
                        Activity.of(total, new TrafficTable(topics, true), new TrafficTable(partitions, true), known));
    }

    private Map<TopicIdPartition, Traffic> trafficByPartition() {
        long nowNs = client.loop().nowNs();
        double seconds = Math.max(1, nowNs - countedNs) / 1e9;
        Map<Replica, Counts> next = new HashMap<>();
        Map<TopicIdPartition, Traffic> rates = new HashMap<>();
        for (Replica replica : replicas.all()) {
            ClientTraffic traffic = replica.clientTraffic();
            var counts = new Counts(
                    traffic.recordsIn().sum(),
                    traffic.bytesIn().sum(),
                    traffic.bytesOut().sum());
            if (counts.equals(Counts.NONE)) continue;
            next.put(replica, counts);
            Counts earlier = counted.getOrDefault(replica, Counts.NONE);
            if (!counts.equals(earlier)) rates.put(replica.key(), counts.since(earlier, seconds));
        }
        counted = next;
        countedNs = nowNs;
        return rates;
    }

    private CompletableFuture<Optional<Map<String, Optional<Long>>>> groupLags() {
        if (!client.hasGroups()) return completedFuture(Optional.of(Map.of()));
        if (lags.isDone()
                && ++periodsSinceLags * GROUPS_PER_PERIOD
                        >= lags.join().map(Map::size).orElse(0)) {
            periodsSinceLags = 0;
            lags = lag.ofCoordinated().handle((found, failure) -> Optional.ofNullable(found));
        }
        return lags;
    }
}
