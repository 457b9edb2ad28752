package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.model.NameCounts;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.StreamsTopology.CopartitionGroup;
import io.millrace.coordinator.group.record.StreamsTopology.Subtopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.KeyValue;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;

/** Reads a topology from a request, and checks what does not depend on the cluster's topics. */
final class Topologies {
    static final int MAX_SUBTOPOLOGIES = 10_000;

    /** Streams numbers them. An id is stored again for every member that has one of its tasks. */
    static final int MAX_ID_LENGTH = 32;

    private Topologies() {}

    static StreamsTopology of(StreamsGroupHeartbeatRequestData.Topology sent) {
        return new StreamsTopology(
                sent.epoch(),
                sent.subtopologies().stream()
                        .map(each -> new Subtopology(
                                each.subtopologyId(),
                                List.copyOf(each.sourceTopics()),
                                specs(each.stateChangelogTopics()),
                                List.copyOf(each.repartitionSinkTopics()),
                                specs(each.repartitionSourceTopics()),
                                each.copartitionGroups().stream()
                                        .map(group -> new CopartitionGroup(
                                                List.copyOf(group.sourceTopics()),
                                                List.copyOf(group.repartitionSourceTopics())))
                                        .toList()))
                        .toList());
    }

    private static List<TopicSpec> specs(List<TopicInfo> topics) {
        return topics.stream()
                .map(topic -> new TopicSpec(
                        topic.name(), topic.partitions(), topic.replicationFactor(), pairs(topic.topicConfigs())))
                .toList();
    }

    static SortedMap<String, String> pairs(List<KeyValue> sent) {
        SortedMap<String, String> pairs = new TreeMap<>();
        sent.forEach(pair -> pairs.put(pair.key(), pair.value()));
        return pairs;
    }

    /** Why no cluster could run it. */
    static Optional<String> fault(StreamsTopology topology) {
        List<Subtopology> all = topology.subtopologies();
        if (all.size() > MAX_SUBTOPOLOGIES
                || all.stream().anyMatch(each -> each.id().length() > MAX_ID_LENGTH)) {
            return Optional.of("A topology may have " + MAX_SUBTOPOLOGIES + " subtopologies, with ids of up to "
                    + MAX_ID_LENGTH + " characters.");
        }
        if (all.stream().map(Subtopology::id).distinct().count() < all.size())
            return Optional.of("Two subtopologies have the same id.");
        return all.stream()
                .flatMap(each -> fault(each).map(fault -> "Subtopology " + each.id() + " " + fault + ".").stream())
                .findFirst()
                .or(
                        () -> upstreamFirst(topology).size() == all.size()
                                ? Optional.empty()
                                : Optional.of(
                                        "A repartition topic has no writer or is part of a loop, so it needs a partition count of its own."));
    }

    private static Optional<String> fault(Subtopology subtopology) {
        if (subtopology.inputs().findAny().isEmpty()) return Optional.of("reads no topic");
        if (subtopology.changelogs().stream().anyMatch(topic -> topic.partitions() != 0)) {
            return Optional.of("gives a changelog a partition count, which only the broker chooses");
        }
        if (subtopology.repartitionSources().stream().anyMatch(topic -> topic.partitions() < 0))
            return Optional.of("gives a repartition topic a negative partition count");
        boolean inRange = subtopology.copartitionGroups().stream()
                .allMatch(group -> areIn(subtopology.sources(), group.sources())
                        && areIn(subtopology.repartitionSources(), group.repartitionSources()));
        return inRange ? Optional.empty() : Optional.of("copartitions a topic that it does not read");
    }

    private static boolean areIn(List<?> topics, List<Short> places) {
        return places.stream().allMatch(place -> 0 <= place && place < topics.size());
    }

    /** The repartition topics that the application has given a partition count. */
    static Map<String, Integer> fixedCounts(StreamsTopology topology) {
        return topology.subtopologies().stream()
                .flatMap(each -> each.repartitionSources().stream())
                .filter(topic -> topic.partitions() > 0)
                .collect(Collectors.toMap(TopicSpec::name, TopicSpec::partitions, Math::max));
    }

    /** Each subtopology after the writers of the topics that it reads and that have no count. It leaves out those that wait for ever. */
    static List<Subtopology> upstreamFirst(StreamsTopology topology) {
        Set<String> fixed = fixedCounts(topology).keySet();
        var writersLeft = new NameCounts();
        var topicsAwaited = new NameCounts();
        Map<String, List<Subtopology>> readers = new HashMap<>();
        List<Subtopology> ordered = new ArrayList<>();
        for (Subtopology each : topology.subtopologies()) {
            each.repartitionSinks().forEach(writersLeft::add);
            for (TopicSpec topic : each.repartitionSources()) {
                if (fixed.contains(topic.name())) continue;
                topicsAwaited.add(each.id());
                readers.computeIfAbsent(topic.name(), first -> new ArrayList<>())
                        .add(each);
            }
            if (topicsAwaited.count(each.id()) == 0) ordered.add(each);
        }
        for (int next = 0; next < ordered.size(); next++) {
            for (String sink : ordered.get(next).repartitionSinks()) {
                writersLeft.remove(sink);
                if (writersLeft.count(sink) > 0) continue;
                for (Subtopology reader : readers.getOrDefault(sink, List.of())) {
                    topicsAwaited.remove(reader.id());
                    if (topicsAwaited.count(reader.id()) == 0) ordered.add(reader);
                }
            }
        }
        return ordered;
    }
}
