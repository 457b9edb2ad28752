package io.millrace.compat.harness;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The official Java clients, on their default settings, and the chores that most tests need of them. */
public final class Clients {
    private static final AtomicInteger SERIAL = new AtomicInteger();

    private final Cluster cluster;
    private final Map<String, String> login;
    private final Admin admin;

    Clients(Cluster cluster, Map<String, String> login) {
        this.login = login;
        this.cluster = cluster;
        admin = Admin.create(settings(Map.of()));
    }

    /** A topic or group name that no other test uses. */
    public static String uniqueName(String stem) {
        return stem + "-" + SERIAL.incrementAndGet();
    }

    /** Shared, and closed with the cluster. */
    public Admin admin() {
        return admin;
    }

    public KafkaProducer<String, String> producer(Map<String, ?> overrides) {
        return new KafkaProducer<>(settings(overrides), new StringSerializer(), new StringSerializer());
    }

    /** A consumer that starts from the earliest offset and, unless overridden, commits only when told to. */
    public KafkaConsumer<String, String> consumer(Map<String, ?> overrides) {
        var settings = settings(overrides);
        settings.putIfAbsent("auto.offset.reset", "earliest");
        settings.putIfAbsent("enable.auto.commit", false);
        // Closing a consumer waits for its parked fetch.
        settings.putIfAbsent("fetch.max.wait.ms", 100);
        return new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }

    /** A share consumer that acknowledges each record when it is told to. */
    public KafkaShareConsumer<String, String> shareConsumer(String group, Map<String, ?> overrides) {
        var settings = settings(overrides);
        settings.put("group.id", group);
        settings.putIfAbsent("share.acknowledgement.mode", "explicit");
        settings.putIfAbsent("fetch.max.wait.ms", 100);
        return new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    }

    /** Names a new share group that starts at the earliest record, and waits until it has these settings too. */
    public String shareGroup(String... settings) {
        var group = new ConfigResource(ConfigResource.Type.GROUP, uniqueName("queue"));
        alter(
                group,
                Stream.concat(Stream.of(settings), Stream.of("share.auto.offset.reset=earliest"))
                        .toArray(String[]::new));
        eventually()
                .until(() -> get(admin.describeConfigs(List.of(group)).all())
                        .get(group)
                        .get("share.auto.offset.reset")
                        .value()
                        .equals("earliest"));
        return group.name();
    }

    /** Creates a topic with a unique name and the default replication factor. */
    public Topic createTopic(int partitions, Map<String, String> settings) {
        return createTopic(new NewTopic(uniqueName("topic"), partitions, (short) -1).configs(settings));
    }

    /** Creates a topic and waits until the leader of each partition serves it. */
    public Topic createTopic(NewTopic request) {
        var created = admin.createTopics(List.of(request));
        var topic = new Topic(
                request.name(), get(created.topicId(request.name())), get(created.numPartitions(request.name())));
        eventually()
                .ignoreExceptionsInstanceOf(RetriableException.class)
                .until(() -> !endOffsets(topic).isEmpty());
        return topic;
    }

    public TopicDescription describe(String topic) {
        return get(admin.describeTopics(List.of(topic)).allTopicNames()).get(topic);
    }

    /** Changes dynamic settings of one broker, or of all if the id is empty. Each is "name=value", or a name to delete. */
    public void alterBroker(String id, String... changes) {
        alter(new ConfigResource(ConfigResource.Type.BROKER, id), changes);
    }

    private void alter(ConfigResource resource, String... changes) {
        List<AlterConfigOp> ops = Stream.of(changes)
                .map(change -> change.split("=", 2))
                .map(parts -> parts.length == 2
                        ? new AlterConfigOp(new ConfigEntry(parts[0], parts[1]), AlterConfigOp.OpType.SET)
                        : new AlterConfigOp(new ConfigEntry(parts[0], null), AlterConfigOp.OpType.DELETE))
                .toList();
        get(admin().incrementalAlterConfigs(Map.of(resource, ops)).all());
    }

    /** Sets a group's own settings, and waits until the broker that answers shows them. */
    public void alterGroup(String group, Map<String, String> settings) {
        var resource = new ConfigResource(ConfigResource.Type.GROUP, group);
        get(admin().incrementalAlterConfigs(Map.of(
                        resource,
                        settings.entrySet().stream()
                                .map(each -> new AlterConfigOp(
                                        new ConfigEntry(each.getKey(), each.getValue()), AlterConfigOp.OpType.SET))
                                .toList()))
                .all());
        eventually()
                .until(
                        () -> get(admin().describeConfigs(List.of(resource)).all())
                                .get(resource),
                        shown -> settings.entrySet().stream()
                                .allMatch(
                                        each -> shown.get(each.getKey()).value().equals(each.getValue())));
    }

    public Map<TopicPartition, Long> endOffsets(Topic topic) {
        var wanted = new HashMap<TopicPartition, OffsetSpec>();
        topic.partitions().forEach(partition -> wanted.put(partition, OffsetSpec.latest()));
        var ends = new HashMap<TopicPartition, Long>();
        get(admin.listOffsets(wanted).all()).forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    /** Writes the values "0", "1" and so on, dealt out over the partitions, and returns them once acknowledged. */
    public List<String> fill(Topic topic, int count) {
        try (var producer = producer(Map.of())) {
            IntStream.range(0, count)
                    .mapToObj(n -> producer.send(new ProducerRecord<>(topic.name(), n % topic.size(), null, "" + n)))
                    .toList()
                    .forEach(Patience::get);
        }
        return IntStream.range(0, count).mapToObj(Integer::toString).toList();
    }

    /** Everything the topic holds now, each partition in order. */
    public List<ConsumerRecord<String, String>> readAll(Topic topic) {
        var records = new ArrayList<ConsumerRecord<String, String>>();
        try (var consumer = consumer(Map.of("max.poll.records", 100_000))) {
            consumer.assign(topic.partitions());
            var ends = consumer.endOffsets(topic.partitions());
            eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
                consumer.poll(Duration.ofMillis(50)).forEach(records::add);
                return ends.entrySet().stream().allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
        }
        return records;
    }

    public List<String> readValues(Topic topic) {
        return readAll(topic).stream().map(ConsumerRecord::value).toList();
    }

    /** Polls until at least {@code count} records have come. */
    public static List<ConsumerRecord<String, String>> poll(Consumer<String, String> consumer, int count) {
        var records = new ArrayList<ConsumerRecord<String, String>>();
        eventually().pollInterval(Duration.ofMillis(1)).until(() -> {
            consumer.poll(Duration.ofMillis(50)).forEach(records::add);
            return records.size() >= count;
        });
        return records;
    }

    void close() {
        admin.close(Duration.ZERO);
    }

    private Map<String, Object> settings(Map<String, ?> overrides) {
        var settings = new HashMap<String, Object>(overrides);
        login.forEach(settings::putIfAbsent);
        settings.putIfAbsent("bootstrap.servers", cluster.bootstrap());
        return settings;
    }
}
