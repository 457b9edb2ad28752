package io.millrace.compat.ecosystem;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Slow;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.errors.RetriableException;
import org.junit.jupiter.api.Test;

/** Compaction on three brokers, one of which misses a deletion. */
@CompatTest
@Slow
class CompactedReplicaTest {
    @Test
    @MillraceOnly("Kafka removes a tombstone whether or not every replica has it")
    @LongRun
    void aReplicaThatWasAwayDoesNotBringADeletedKeyBack() {
        try (var cluster = Cluster.ofSize(3).set("log.cleaner.backoff.ms", 100).start();
                var table =
                        new CompactedTopic(cluster.clients(), List.of(3, 1, 2), Map.of("delete.retention.ms", "1"))) {
            Broker away = cluster.broker(3);
            table.put("kept", "1");
            table.put("deleted", "1");
            away.stop();

            table.put("deleted", null);
            // The first pass starts the tombstone's retention, and any later one could remove it.
            for (int pass = 0; pass < 3; pass++) {
                table.awaitPass();
            }
            assertThat(table.records()).doesNotContain("deleted=1");

            away.start();
            var partition = table.topic().partition(0);
            eventually().ignoreExceptionsInstanceOf(RetriableException.class).until(() -> {
                get(cluster.clients()
                        .admin()
                        .electLeaders(ElectionType.PREFERRED, Set.of(partition))
                        .partitions());
                return away.id()
                        == cluster.clients()
                                .describe(partition.topic())
                                .partitions()
                                .get(0)
                                .leader()
                                .id();
            });
            try (var led = new RawPartition(away, table.topic())) {
                led.awaitLeading();
            }

            assertThat(table.recordsAtOneMoment())
                    .isIn(
                            List.of("kept=1", "deleted=1", "deleted=null"),
                            List.of("kept=1", "deleted=null"),
                            List.of("kept=1"));
            table.awaitRecords("kept=1");
        }
    }
}
