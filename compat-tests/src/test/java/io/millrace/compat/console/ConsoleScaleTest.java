package io.millrace.compat.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.http.Http;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The console with 10,000 topics and 10,000 groups. It prints how long each view takes to show. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no console")
@LongRun
class ConsoleScaleTest {
    private static final int COUNT = 10_000;
    private static final int BATCH = 500;

    @Test
    void eachViewAsksForAndDrawsOnePage() {
        try (var cluster =
                        Cluster.ofSize(1).set("offsets.topic.num.partitions", 4).start();
                var browser = new Browser()) {
            Admin admin = cluster.clients().admin();
            for (int first = 0; first < COUNT; first += BATCH) {
                List<String> names = IntStream.range(first, first + BATCH)
                        .mapToObj("n%04d"::formatted)
                        .toList();
                Patience.get(admin.createTopics(names.stream()
                                .map(name -> new NewTopic(name, 1, (short) 1))
                                .toList())
                        .all());
                names.stream()
                        .map(name -> admin.alterConsumerGroupOffsets(
                                        name, Map.of(new TopicPartition(name, 0), new OffsetAndMetadata(0)))
                                .all())
                        .toList()
                        .forEach(Patience::get);
            }
            // More than the groups' offsets take.
            for (int i = 0; i < 5; i++)
                new Http(cluster.broker(1))
                        .post("/produce", "{'topic':'n7654','value':'%s'}", "x".repeat(1_000_000))
                        .ok();

            for (String view : List.of(
                    "topics?topics.filter=7654",
                    "topics?topics.sort=Size",
                    "groups?groups.filter=7654",
                    "groups?groups.sort=Lag",
                    "")) {
                long startNs = System.nanoTime();
                browser.open(cluster.broker(1).httpUrl() + "/#/" + view);
                browser.awaitPart((view.isEmpty() ? ".pair > :last-child " : "") + "tbody tr:first-child a", "n7654");
                System.out.printf("[timing] #/%s showed in %d ms%n", view, (System.nanoTime() - startNs) / 1_000_000);
                assertThat(browser.texts("*")).hasSizeLessThan(1000);
                assertThat(browser.run(
                                        "return Math.max(...performance.getEntriesByType('resource').map(entry => entry.decodedBodySize))")
                                .asInt())
                        .isLessThan(50_000);
            }
        }
    }
}
