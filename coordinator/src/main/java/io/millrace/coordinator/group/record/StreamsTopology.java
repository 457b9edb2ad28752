package io.millrace.coordinator.group.record;

import io.millrace.coordinator.runtime.FieldEncoding;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.Comparator;
import java.util.List;
import java.util.SortedMap;
import java.util.stream.Stream;

/**
 * What a Streams application has said about its topics.
 *
 * @param subtopologies in order of id
 */
public record StreamsTopology(int epoch, List<Subtopology> subtopologies) {
    public static final StreamsTopology NONE = new StreamsTopology(0, List.of());

    public record Subtopology(
            String id,
            List<String> sources,
            List<TopicSpec> changelogs,
            List<String> repartitionSinks,
            List<TopicSpec> repartitionSources,
            List<CopartitionGroup> copartitionGroups) {
        /** The topics that its tasks read. */
        public Stream<String> inputs() {
            return Stream.concat(sources.stream(), repartitionSources.stream().map(TopicSpec::name));
        }

        public Stream<TopicSpec> internalTopics() {
            return Stream.concat(repartitionSources.stream(), changelogs.stream());
        }
    }

    /** An internal topic. A count of 0 leaves the choice to the broker. */
    public record TopicSpec(String name, int partitions, short replicationFactor, SortedMap<String, String> configs) {}

    /** Topics that must have the same number of partitions, by their places in their subtopology's lists. */
    public record CopartitionGroup(List<Short> sources, List<Short> repartitionSources) {}

    public StreamsTopology {
        subtopologies = subtopologies.stream()
                .sorted(Comparator.comparing(Subtopology::id))
                .toList();
    }

    /** Every topic that it names, some of them more than once. */
    public Stream<String> topics() {
        return subtopologies.stream()
                .flatMap(each -> Stream.of(
                                each.inputs(),
                                each.repartitionSinks.stream(),
                                each.changelogs.stream().map(TopicSpec::name))
                        .flatMap(names -> names));
    }

    /** As stored, which is what counts against the group's limit on metadata. */
    public long sizeBytes() {
        var out = new FieldWriter(FieldEncoding.FLEXIBLE);
        StreamsValues.writeTopology(out, this);
        return out.finish().remaining();
    }

    /** An estimate of its memory, with what is worked out from it. */
    public long weightBytes() {
        long parts = subtopologies.stream()
                .mapToLong(each -> 1
                        + each.copartitionGroups.size()
                        + each.internalTopics()
                                .mapToLong(topic -> topic.configs.size())
                                .sum())
                .sum();
        return 2L * HeapEstimates.NAME * (parts + topics().count()) + 2 * sizeBytes();
    }
}
