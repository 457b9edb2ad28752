package io.millrace.server.http.api;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.stream.Collectors.toCollection;

import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.model.LogConfig;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.LogQueries;
import io.millrace.server.common.Isolation;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.TopicConfig;
import io.millrace.server.config.view.LogConfigs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** Says in sentences what a change of settings would have the brokers delete. */
record RetentionLosses(ClusterClient client, BrokerConfig config) {
    private static final int MAX_NAMED = 5;

    /** A topic's log settings before and after. */
    private record Change(LogConfig was, LogConfig now) {
        boolean shortensTime() {
            return shortens(LogConfig::retentionMs);
        }

        boolean shortensSize() {
            return shortens(LogConfig::retentionBytes);
        }

        private boolean shortens(ToLongFunction<LogConfig> limit) {
            long old = was.deletes() ? limit.applyAsLong(was) : -1;
            return now.deletes() && limit.applyAsLong(now) >= 0 && (old < 0 || limit.applyAsLong(now) < old);
        }

        List<String> losses() {
            List<String> losses = new ArrayList<>();
            if (shortensTime()) losses.add("Records older than " + spanOf(now.retentionMs()) + " will be deleted");
            if (shortensSize())
                losses.add(String.format(
                        Locale.ROOT,
                        "The oldest records beyond %,d bytes a partition will be deleted",
                        now.retentionBytes()));
            if (now.compacts() && (!was.compacts() || now.minCompactionLagMs() < was.minCompactionLagMs()))
                losses.add("All but the last record of each key will be deleted"
                        + (now.minCompactionLagMs() > 0 ? ", once " + spanOf(now.minCompactionLagMs()) + " old" : ""));
            if (now.compacts() && now.deleteRetentionMs() < was.deleteRetentionMs())
                losses.add("Tombstones older than " + spanOf(now.deleteRetentionMs()) + " will be deleted");
            return losses;
        }
    }

    CompletableFuture<List<String>> ofTopic(Topic topic, Map<String, String> newConfigs) {
        var layers = new BrokerLayers(config, client.image());
        var change = new Change(logConfig(layers, topic), logConfig(layers, topic.withConfigs(newConfigs)));
        List<String> losses = change.losses().stream().map(loss -> loss + ".").collect(toCollection(ArrayList::new));
        if (change.was().tier() != null && change.now().tier() == null)
            losses.add("Records that are only in remote storage will be deleted.");
        if (!client.caller().access().mayDescribeTopic(topic.name())) return completedFuture(losses);
        List<TopicPartition> partitions = TopicPartition.allOf(topic);
        return olderThan(change, partitions).thenCombine(beyondSize(change, partitions), (old, excess) -> {
            Stream.of(old, excess).flatMap(Optional::stream).forEach(losses::add);
            if (change.shortensTime() || change.shortensSize())
                losses.add("Whole segments go at each retention check, so some of these may stay longer.");
            return losses;
        });
    }

    /** Another broker's file is taken to be like this one's. */
    List<String> ofBrokers(ConfigScope scope, Map<String, String> newConfigs) {
        MetadataImage image = client.image();
        Map<String, String> own = scope.equals(ConfigScope.CLUSTER) ? Map.of() : image.configs(scope);
        var before = new BrokerLayers(config, own, image.configs(ConfigScope.CLUSTER));
        BrokerLayers after = before.with(scope, newConfigs);
        Map<String, List<String>> topicsByLoss = new TreeMap<>();
        Map<Map<String, String>, List<String>> lossesBySettings = new HashMap<>();
        for (Topic topic : image.topics()) {
            if (image.links().copying(topic).isPresent()) continue;
            lossesBySettings
                    .computeIfAbsent(
                            topic.configs(),
                            same -> new Change(logConfig(before, topic), logConfig(after, topic)).losses())
                    .forEach(loss -> topicsByLoss
                            .computeIfAbsent(loss, first -> new ArrayList<>())
                            .add(topic.name()));
        }
        return topicsByLoss.entrySet().stream()
                .map(loss -> loss.getKey() + ", in " + some(loss.getValue()) + ".")
                .toList();
    }

    private LogConfig logConfig(BrokerLayers layers, Topic topic) {
        return LogConfigs.of(
                new TopicConfig(layers, topic.configs(), 1),
                0,
                client.image().links().copying(topic).isPresent());
    }

    private CompletableFuture<Optional<String>> olderThan(Change change, List<TopicPartition> partitions) {
        if (!change.shortensTime()) return completedFuture(Optional.empty());
        var logs = new LogQueries(client);
        long cutOffMs = Math.max(0, client.loop().nowEpochMs() - change.now().retentionMs());
        var starts = logs.starts(partitions);
        var ends = logs.ends(partitions);
        var kept = logs.offsets(partitions, cutOffMs, Isolation.READ_UNCOMMITTED);
        return CompletableFuture.allOf(starts, ends, kept).thenApply(answered -> {
            if (Stream.of(starts, ends, kept).anyMatch(found -> found.join().size() < partitions.size()))
                return Optional.of("How many are that old is not known, since a partition has no leader that answers.");
            Map<TopicPartition, Long> firstKept = new HashMap<>(kept.join());
            firstKept.replaceAll((partition, offset) ->
                    offset < 0 ? requireNonNull(ends.join().get(partition)) : offset);
            long first = sum(starts.join());
            return Optional.of(String.format(
                    Locale.ROOT,
                    "%,d of the topic's %,d offsets are that old now.",
                    sum(firstKept) - first,
                    sum(ends.join()) - first));
        });
    }

    private CompletableFuture<Optional<String>> beyondSize(Change change, List<TopicPartition> partitions) {
        // What is on the disks would understate the loss of a tiered topic.
        if (!change.shortensSize() || change.was().tier() != null) return completedFuture(Optional.empty());
        return new LogQueries(client).sizes(partitions).thenApply(sizes -> {
            if (sizes.size() < partitions.size()) return Optional.empty();
            long excess = sizes.values().stream()
                    .mapToLong(size -> Math.max(0, size - change.now().retentionBytes()))
                    .sum();
            return Optional.of(String.format(
                    Locale.ROOT,
                    "%,d of the %,d bytes on the leaders' disks are beyond that now.",
                    excess,
                    sum(sizes)));
        });
    }

    private String some(List<String> topics) {
        List<String> named = topics.stream()
                .filter(client.caller().access()::mayDescribeTopic)
                .limit(MAX_NAMED)
                .toList();
        return topics.size() + " topic(s)"
                + (named.isEmpty()
                        ? ""
                        : (named.size() < topics.size() ? ", among them " : ": ") + String.join(", ", named));
    }

    private static long sum(Map<TopicPartition, Long> figures) {
        return figures.values().stream().mapToLong(Long::longValue).sum();
    }

    /** In the largest unit that it is a whole number of. */
    private static String spanOf(long ms) {
        for (TimeUnit unit : List.of(TimeUnit.DAYS, TimeUnit.HOURS, TimeUnit.MINUTES, TimeUnit.SECONDS)) {
            long count = ms / unit.toMillis(1);
            if (count > 0 && unit.toMillis(count) == ms)
                return count + " " + unit.name().toLowerCase(Locale.ROOT).replaceFirst("s$", count == 1 ? "" : "s");
        }
        return ms + " ms";
    }
}
