package io.millrace.server.metrics;

import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.replica.Replica;
import io.millrace.server.replica.Replicas;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;

/** Bytes and records by topic. Only metadata adds a row, so no request can, whatever it names. */
final class TopicTraffic {
    private static final int MAX_TOPICS = 1000;

    private record Row(String topic, LongAdder in, LongAdder records, LongAdder out, LongAdder replicated) {
        Row(String topic) {
            this(topic, new LongAdder(), new LongAdder(), new LongAdder(), new LongAdder());
        }
    }

    private final Map<Uuid, Row> byId = new ConcurrentHashMap<>();
    private final Map<String, Row> byName = new ConcurrentHashMap<>();

    /** No topic can have this name. */
    private final Row others = new Row("(other)");

    /** A topic keeps its row until it is deleted, since a counter that moved between rows would seem to jump. */
    void onMetadata(MetadataDelta delta) {
        if (delta.topics().isEmpty()) return;
        for (Uuid id : delta.topics()) {
            Row deleted = delta.after().topic(id).isEmpty() ? byId.remove(id) : null;
            if (deleted != null) byName.remove(deleted.topic());
        }
        for (Topic topic : delta.after().topics()) {
            if (byId.size() == MAX_TOPICS) return;
            if (byId.containsKey(topic.id())) continue;
            var row = new Row(topic.name());
            byId.put(topic.id(), row);
            byName.put(topic.name(), row);
        }
    }

    void onProduce(ProduceRequestData request) {
        for (var topic : request.topicData()) {
            long bytes = 0;
            for (var partition : topic.partitionData()) {
                if (partition.records() != null) bytes += partition.records().sizeInBytes();
            }
            rowOf(topic.name(), topic.topicId()).in().add(bytes);
        }
    }

    /** Not counted from the request as bytes are: until a batch is validated, its header may claim any number. */
    void onAppended(Uuid topicId, int records) {
        byId.getOrDefault(topicId, others).records().add(records);
    }

    void onFetched(FetchResponseData reply, boolean byFollower) {
        for (var topic : reply.responses()) {
            long bytes = 0;
            for (var partition : topic.partitions()) {
                if (partition.records() != null) bytes += partition.records().sizeInBytes();
            }
            Row row = rowOf(topic.topic(), topic.topicId());
            (byFollower ? row.replicated() : row.out()).add(bytes);
        }
    }

    void onFetched(ShareFetchResponseData reply) {
        for (var topic : reply.responses()) {
            LongAdder out = byId.getOrDefault(topic.topicId(), others).out();
            topic.partitions().forEach(partition -> out.add(partition.records().sizeInBytes()));
        }
    }

    /** The versions that name a topic by its id leave the name empty. */
    private Row rowOf(String name, Uuid id) {
        return name.isEmpty() ? byId.getOrDefault(id, others) : byName.getOrDefault(name, others);
    }

    void report(MetricValues out, Replicas replicas) {
        Map<Row, Long> diskBytes = new HashMap<>(Map.of(others, 0L));
        byName.values().forEach(row -> diskBytes.put(row, 0L));
        for (Replica replica : replicas.all())
            diskBytes.merge(
                    byId.getOrDefault(replica.key().topicId(), others),
                    replica.log().sizeBytes(),
                    Long::sum);
        Set<Row> ofUnknownSize = new HashSet<>();
        replicas.offline().forEach(key -> ofUnknownSize.add(byId.getOrDefault(key.topicId(), others)));
        Set<String> shown = new HashSet<>();
        // A topic that is made again during the scrape has had two rows.
        diskBytes.forEach((row, bytes) -> {
            if (!shown.add(row.topic())) return;
            String[] label = {"topic", row.topic()};
            out.counter("topic.in.bytes", "Batches that producers sent", row.in(), label);
            out.counter("topic.in.records", "Records that producers appended", row.records(), label);
            out.counter("topic.out.bytes", "Batches that consumers fetched", row.out(), label);
            out.counter("topic.replicated.bytes", "Batches that followers fetched", row.replicated(), label);
            if (!ofUnknownSize.contains(row)) out.gauge("topic.disk.bytes", "The logs on this broker", bytes, label);
        });
    }
}
