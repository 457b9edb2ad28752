package io.millrace.compat.bench;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.Requests;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Thousands of partitions, in topics of a hundred, and a client that does little besides writing to them all. */
final class Estate {
    static final int TOPIC_PARTITIONS = 100;

    private static final int TOPICS_PER_REQUEST = 50;
    private static final int PARTITIONS_PER_REQUEST = 2_500;
    private static final Duration RETRY_DELAY = Duration.ofMillis(50);
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final String VALUE = "x".repeat(100);

    private record Partition(Uuid topicId, int index) {}

    private final Cluster cluster;
    private final List<Uuid> topicIds = new ArrayList<>();
    private int sweeps;

    /** Creates the topics. */
    Estate(Cluster cluster, int partitions) {
        this.cluster = cluster;
        int replicas = cluster.brokers().size();
        List<NewTopic> topics = IntStream.range(0, partitions / TOPIC_PARTITIONS)
                .mapToObj(number -> new NewTopic("estate-" + number, TOPIC_PARTITIONS, (short) replicas)
                        .configs(Map.of("min.insync.replicas", Integer.toString(replicas / 2 + 1))))
                .toList();
        for (int first = 0; first < topics.size(); first += TOPICS_PER_REQUEST) {
            List<NewTopic> some = topics.subList(first, Math.min(topics.size(), first + TOPICS_PER_REQUEST));
            var created = cluster.clients().admin().createTopics(some);
            some.forEach(topic -> topicIds.add(Patience.get(created.topicId(topic.name()))));
        }
    }

    /** Returns once every partition has acknowledged one more record, at an offset past all its earlier ones. */
    void writeToEach() {
        Set<Partition> unwritten = all();
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        Map<Integer, RawClient> clients = new LinkedHashMap<>();
        try {
            running().forEach(broker -> clients.put(broker.id(), broker.connect()));
            while (true) {
                var byLeader = byLeader(unwritten, clients.values().iterator().next());
                byLeader.keySet().retainAll(clients.keySet());
                while (!byLeader.isEmpty()) writeSome(byLeader, clients, unwritten);
                if (unwritten.isEmpty()) break;
                if (System.nanoTime() - deadlineNs > 0)
                    throw new IllegalStateException(unwritten.size() + " partitions take no write");
                Machine.pause(RETRY_DELAY);
            }
        } finally {
            clients.values().forEach(RawClient::close);
        }
        sweeps++;
    }

    /** Reads every partition of a single broker in one fetch session, and fails unless each has all that was written. */
    void readEach() {
        Set<Partition> unread = all();
        try (RawClient client = cluster.broker(1).connect()) {
            FetchRequestData request = fetchOfAll();
            while (!unread.isEmpty()) {
                var reply = client.call(request, Requests.FETCH_VERSION, FetchResponseData.class);
                Errors.forCode(reply.errorCode()).maybeThrow();
                List<Partition> read = withRecords(reply);
                if (read.isEmpty()) throw new IllegalStateException(unread.size() + " partitions gave no record");
                read.forEach(unread::remove);
                request = fetchOf(read, sweeps)
                        .setSessionId(reply.sessionId())
                        .setSessionEpoch(request.sessionEpoch() + 1);
            }
        }
    }

    /** Starts a session over every partition. */
    FetchRequestData fetchOfAll() {
        return fetchOf(List.copyOf(all()), 0).setSessionEpoch(0);
    }

    private List<Partition> withRecords(FetchResponseData reply) {
        List<Partition> read = new ArrayList<>();
        for (var topic : reply.responses()) {
            for (var partition : topic.partitions()) {
                Errors.forCode(partition.errorCode()).maybeThrow();
                int records = Batches.values(partition).size();
                if (records == 0) continue;
                if (records != sweeps) throw new IllegalStateException(records + " records of " + sweeps + " are left");
                read.add(new Partition(topic.topicId(), partition.partitionIndex()));
            }
        }
        return read;
    }

    private static FetchRequestData fetchOf(List<Partition> partitions, long offset) {
        List<FetchTopic> topics = new ArrayList<>();
        byTopic(partitions, partition -> Requests.from(partition.index(), offset))
                .forEach((id, asked) ->
                        topics.add(new FetchTopic().setTopicId(id).setPartitions(asked)));
        return new FetchRequestData().setTopics(topics);
    }

    /** Sends each leader one request, and then reads the replies. */
    private void writeSome(
            Map<Integer, List<Partition>> byLeader, Map<Integer, RawClient> clients, Set<Partition> unwritten) {
        Map<RawClient, RawClient.Sent> sent = new LinkedHashMap<>();
        byLeader.forEach((leader, partitions) -> {
            List<Partition> some = partitions.subList(0, Math.min(partitions.size(), PARTITIONS_PER_REQUEST));
            RawClient client = clients.get(leader);
            sent.put(client, client.send(produceTo(some), Requests.PRODUCE_VERSION));
            some.clear();
        });
        byLeader.values().removeIf(List::isEmpty);
        sent.forEach((client, request) -> {
            for (var topic : client.receive(request, ProduceResponseData.class).responses()) {
                for (var reply : topic.partitionResponses()) {
                    Errors error = Errors.forCode(reply.errorCode());
                    if (error.exception() instanceof RetriableException) continue;
                    error.maybeThrow();
                    if (reply.baseOffset() < sweeps) throw new IllegalStateException("records were lost: " + reply);
                    unwritten.remove(new Partition(topic.topicId(), reply.index()));
                }
            }
        });
    }

    private static ProduceRequestData produceTo(List<Partition> partitions) {
        var request = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(30_000);
        var batch = Batches.of(VALUE);
        byTopic(
                        partitions,
                        partition -> new PartitionProduceData()
                                .setIndex(partition.index())
                                .setRecords(batch))
                .forEach((id, data) -> request.topicData()
                        .add(new TopicProduceData().setTopicId(id).setPartitionData(data)));
        return request;
    }

    private static Map<Integer, List<Partition>> byLeader(Set<Partition> partitions, RawClient client) {
        var request = new MetadataRequestData()
                .setAllowAutoTopicCreation(false)
                .setTopics(partitions.stream()
                        .map(Partition::topicId)
                        .distinct()
                        .map(id -> new MetadataRequestTopic().setTopicId(id).setName(null))
                        .toList());
        Map<Integer, List<Partition>> byLeader = new HashMap<>();
        for (var topic : client.call(request, 12, MetadataResponseData.class).topics()) {
            for (var described : topic.partitions()) {
                var partition = new Partition(topic.topicId(), described.partitionIndex());
                if (partitions.contains(partition))
                    byLeader.computeIfAbsent(described.leaderId(), leader -> new ArrayList<>())
                            .add(partition);
            }
        }
        return byLeader;
    }

    private static <T> Map<Uuid, List<T>> byTopic(List<Partition> partitions, Function<Partition, T> item) {
        Map<Uuid, List<T>> byTopic = new LinkedHashMap<>();
        for (Partition partition : partitions)
            byTopic.computeIfAbsent(partition.topicId(), id -> new ArrayList<>())
                    .add(item.apply(partition));
        return byTopic;
    }

    private Set<Partition> all() {
        Set<Partition> all = new LinkedHashSet<>();
        for (Uuid id : topicIds) {
            for (int index = 0; index < TOPIC_PARTITIONS; index++) all.add(new Partition(id, index));
        }
        return all;
    }

    private List<Broker> running() {
        return cluster.brokers().stream().filter(Broker::isRunning).toList();
    }
}
