package io.millrace.coordinator.group.streams;

import io.millrace.coordinator.group.record.GroupEpoch;
import io.millrace.coordinator.group.record.StreamsTopology;
import io.millrace.coordinator.group.record.StreamsTopology.CopartitionGroup;
import io.millrace.coordinator.group.record.StreamsTopology.Subtopology;
import io.millrace.coordinator.group.record.StreamsTopology.TopicSpec;
import io.millrace.coordinator.group.record.TaskId;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicPartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData.Status;
import org.jspecify.annotations.Nullable;

/**
 * A valid topology against one image: the size of each internal topic, the tasks, and what is missing. Nothing here is
 * stored: any coordinator works out the same. The sizes are those that Streams chooses under the classic protocol.
 */
final class TopologyPlan {
    /** Counting a task once for each topic that it reads. This bounds how long an assignment holds the loop. */
    static final int MAX_TASKS = 50_000;

    private final StreamsTopology topology;
    private final Map<String, Subtopology> byId = new HashMap<>();
    private final Map<String, List<String>> readers = new HashMap<>();
    private final Map<String, Integer> partitionCounts = new HashMap<>();
    private final SortedMap<String, TopicSpec> missing = new TreeMap<>();
    private final long topicsHash;
    private final @Nullable Status obstacle;

    TopologyPlan(StreamsTopology topology, MetadataImage image) {
        this.topology = topology;
        for (Subtopology each : topology.subtopologies()) {
            byId.put(each.id(), each);
            each.inputs()
                    .forEach(topic -> readers.computeIfAbsent(topic, first -> new ArrayList<>())
                            .add(each.id()));
        }
        SortedMap<Uuid, Integer> existing = new TreeMap<>();
        topology.topics()
                .flatMap(name -> image.topic(name).stream())
                .forEach(topic -> existing.put(topic.id(), topic.partitionCount()));
        this.topicsHash = GroupEpoch.hashOf(existing);
        this.obstacle = findSources(image)
                .or(this::sizeRepartitionTopics)
                .or(this::checkTaskCount)
                .or(() -> findInternalTopics(image))
                .orElse(null);
    }

    /** Why no task can run yet. */
    Optional<Status> obstacle() {
        return Optional.ofNullable(obstacle).map(Status::duplicate);
    }

    boolean isReady() {
        return obstacle == null;
    }

    /** Whether every internal topic has its size, though it may not exist yet. */
    boolean isSized() {
        return isReady() || !missing.isEmpty();
    }

    /** The internal topics to create, with their partition counts. */
    Collection<TopicSpec> missingTopics() {
        return missing.values();
    }

    long topicsHash() {
        return topicsHash;
    }

    int partitionsOf(String topic) {
        return partitionCounts.getOrDefault(topic, 0);
    }

    /** In order. None until it is ready. */
    List<TaskId> tasks() {
        return tasksOf(each -> true);
    }

    List<TaskId> statefulTasks() {
        return tasksOf(each -> !each.changelogs().isEmpty());
    }

    /** The topics that its tasks read. */
    Set<String> inputs() {
        return Collections.unmodifiableSet(readers.keySet());
    }

    Stream<String> inputsOf(TaskId task) {
        return Stream.ofNullable(byId.get(task.subtopology()))
                .flatMap(Subtopology::inputs)
                .filter(topic -> task.partition() < partitionsOf(topic));
    }

    Stream<TaskId> readersOf(TopicPartition partition) {
        return readers.getOrDefault(partition.topic(), List.of()).stream().map(id -> new TaskId(id, partition.index()));
    }

    private List<TaskId> tasksOf(Predicate<Subtopology> isWanted) {
        if (!isReady()) return List.of();
        return topology.subtopologies().stream()
                .filter(isWanted)
                .flatMap(each ->
                        IntStream.range(0, taskCount(each)).mapToObj(partition -> new TaskId(each.id(), partition)))
                .toList();
    }

    private int taskCount(Subtopology subtopology) {
        return subtopology.inputs().mapToInt(this::partitionsOf).max().orElse(0);
    }

    private Optional<Status> findSources(MetadataImage image) {
        SortedSet<String> absent = new TreeSet<>();
        for (Subtopology each : topology.subtopologies()) {
            for (String name : each.sources())
                image.topic(name)
                        .ifPresentOrElse(
                                topic -> partitionCounts.put(name, topic.partitionCount()), () -> absent.add(name));
        }
        if (absent.isEmpty()) return Optional.empty();
        return Optional.of(StreamsStatus.MISSING_SOURCE_TOPICS.because(
                "Source topics " + StreamsStatus.some(absent) + " are missing. Create them."));
    }

    /** Each is as wide as its widest writer, unless it has a count of its own or must match other topics. */
    private Optional<Status> sizeRepartitionTopics() {
        Topologies.fixedCounts(topology).forEach(partitionCounts::putIfAbsent);
        Set<String> fixed = Set.copyOf(partitionCounts.keySet());
        for (Subtopology each : Topologies.upstreamFirst(topology)) {
            int tasks = taskCount(each);
            each.repartitionSinks().stream()
                    .filter(sink -> !fixed.contains(sink))
                    .forEach(sink -> partitionCounts.merge(sink, tasks, Math::max));
        }
        for (Subtopology each : topology.subtopologies()) {
            for (CopartitionGroup group : each.copartitionGroups()) {
                List<String> topics = Stream.concat(
                                group.sources().stream()
                                        .map(place -> each.sources().get(place)),
                                group.repartitionSources().stream()
                                        .map(place -> each.repartitionSources()
                                                .get(place)
                                                .name()))
                        .toList();
                List<String> given = topics.stream().filter(fixed::contains).toList();
                if (given.stream().map(this::partitionsOf).distinct().count() > 1) {
                    return wronglyPartitioned("Topics that are joined need the same number of partitions, unlike "
                            + StreamsStatus.some(given.stream()
                                    .map(name -> name + " with " + partitionsOf(name))
                                    .toList())
                            + ". Add partitions, or repartition before the join.");
                }
                int count = (given.isEmpty() ? topics : given)
                        .stream().mapToInt(this::partitionsOf).max().orElse(0);
                topics.forEach(name -> partitionCounts.put(name, count));
            }
        }
        return Optional.empty();
    }

    private Optional<Status> checkTaskCount() {
        long count = topology.subtopologies().stream()
                .mapToLong(each -> taskCount(each) * each.inputs().count())
                .sum();
        return count <= MAX_TASKS
                ? Optional.empty()
                : wronglyPartitioned("The topology has " + count
                        + " tasks, counting each once for every topic that it reads, and may have " + MAX_TASKS
                        + ". Use fewer partitions, or split the application.");
    }

    /** A changelog has a partition for each task, unless it is one of the topics that are read. */
    private Optional<Status> findInternalTopics(MetadataImage image) {
        for (Subtopology each : topology.subtopologies()) {
            int tasks = taskCount(each);
            each.changelogs().stream()
                    .filter(topic -> !readers.containsKey(topic.name()))
                    .forEach(topic -> partitionCounts.merge(topic.name(), tasks, Math::max));
        }
        for (TopicSpec wanted : topology.subtopologies().stream()
                .flatMap(Subtopology::internalTopics)
                .toList()) {
            int count = partitionsOf(wanted.name());
            Topic topic = image.topic(wanted.name()).orElse(null);
            if (topic == null) {
                missing.put(
                        wanted.name(),
                        new TopicSpec(wanted.name(), count, wanted.replicationFactor(), wanted.configs()));
            } else if (topic.partitionCount() != count) {
                missing.clear();
                return wronglyPartitioned("The internal topic " + topic.name() + " has " + topic.partitionCount()
                        + " partitions and needs " + count
                        + ". Reset the application with kafka-streams-application-reset.");
            }
        }
        if (missing.isEmpty()) return Optional.empty();
        return Optional.of(StreamsStatus.MISSING_INTERNAL_TOPICS.because(
                "Internal topics " + StreamsStatus.some(missing.keySet()) + " are missing."));
    }

    private static Optional<Status> wronglyPartitioned(String detail) {
        return Optional.of(StreamsStatus.INCORRECTLY_PARTITIONED_TOPICS.because(detail));
    }
}
