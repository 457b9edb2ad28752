package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.rig.Rig;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;

/** The topics of a round. Each has three replicas, of which a write needs two. */
public final class Topics {
    /** Idempotent writes only. */
    static final List<TopicPartition> PLAIN = partitions("plain", 3);
    /** Transactions, with idempotent writes between them. */
    static final List<TopicPartition> LEDGER = partitions("ledger", 3);
    /** The same, and compacted. */
    static final List<TopicPartition> TABLE = partitions("table", 2);
    /** Deleted and created again. */
    static final List<TopicPartition> MAYFLY = partitions("mayfly", 2);

    /** Copied by a link, so the cluster refuses writes to it and most changes. */
    static final List<TopicPartition> LINKED = partitions("linked", 3);

    /** The partitions that clients write to for the whole round. */
    public static final List<TopicPartition> LASTING =
            Stream.of(PLAIN, LEDGER, TABLE).flatMap(List::stream).toList();

    /** The partitions that clients read for the whole round. */
    static final List<TopicPartition> READABLE =
            Stream.of(LASTING, LINKED).flatMap(List::stream).toList();

    private static final int KEYS = 200;

    private Topics() {}

    static NewTopic toCreate(List<TopicPartition> partitions, Rig rig) {
        Map<String, String> plain = rig.bucket().isPresent()
                ? Map.of("remote.storage.enable", "true", "local.retention.ms", "3000")
                : Map.of();
        return new NewTopic(partitions.get(0).topic(), partitions.size(), (short) 3)
                .configs(partitions.equals(TABLE) ? Map.of("cleanup.policy", "compact") : plain);
    }

    /** As it is made on the source. The copy takes its settings, and rolls as often as the other topics. */
    static NewTopic toLink() {
        return new NewTopic(LINKED.get(0).topic(), LINKED.size(), (short) 1).configs(Map.of("segment.ms", "8000"));
    }

    /** Takes a partition's name in the history. */
    public static boolean isLinked(String partition) {
        return partition.startsWith(LINKED.get(0).topic() + "-");
    }

    static Optional<String> keyFor(TopicPartition partition, Random random) {
        return TABLE.contains(partition) ? Optional.of("k" + random.nextInt(KEYS)) : Optional.empty();
    }

    private static List<TopicPartition> partitions(String topic, int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> new TopicPartition(topic, index))
                .toList();
    }
}
