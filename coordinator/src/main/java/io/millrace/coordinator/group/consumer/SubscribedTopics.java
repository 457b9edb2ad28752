package io.millrace.coordinator.group.consumer;

import io.millrace.coordinator.acl.DescribableTopics;
import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.MemberMetadata;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;

/** A group's subscriptions, resolved against one image. Nothing here is stored: any coordinator works out the same. */
final class SubscribedTopics {

    private final ConsumerState state;
    private final MetadataImage image;
    private final Map<String, List<Topic>> matchesByRegex = new HashMap<>();

    SubscribedTopics(ConsumerState state, MetadataImage image) {
        this.state = state;
        this.image = image;
    }

    /** Those that exist. */
    Stream<Topic> all() {
        matchesByRegex.keySet().retainAll(state.regexes.names());
        return Stream.concat(
                state.topicNames.names().stream().flatMap(name -> image.topic(name).stream()),
                state.regexes.names().stream().flatMap(this::matching));
    }

    /** A KIP-848 member's topics were authorized when it sent them. A classic member's, in its metadata, were not. */
    Set<Uuid> of(MemberMetadata metadata, DescribableTopics describable) {
        Predicate<Topic> visible = topic -> describable.includes(topic.name());
        Stream<Topic> named = metadata.topics().stream().flatMap(name -> image.topic(name).stream());
        return Stream.concat(
                        metadata.classic() == null ? named : named.filter(visible),
                        matching(metadata.regex()).filter(visible))
                .map(Topic::id)
                .collect(Collectors.toSet());
    }

    SortedMap<Uuid, Integer> partitionCounts() {
        SortedMap<Uuid, Integer> counts = new TreeMap<>();
        all().forEach(topic -> counts.put(topic.id(), topic.partitionCount()));
        return counts;
    }

    long hash() {
        return GroupEpoch.hashOf(partitionCounts());
    }

    private Stream<Topic> matching(String regex) {
        return regex.isEmpty()
                ? Stream.empty()
                : matchesByRegex.computeIfAbsent(regex, absent -> TopicRegex.matches(regex, image)).stream();
    }
}
