package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.differential.Side.Answer;
import io.millrace.compat.differential.Side.Step;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Product;
import io.millrace.compat.harness.Slow;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ApiVersionsResponseData.ApiVersion;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;

/** Sends the same seeded requests to Millrace and Apache Kafka. Only what docs/reference/compatibility.md lists may differ. */
@CompatTest
@MillraceOnly("It starts a Kafka of its own to compare with")
class DifferentialTest {
    private static final int ROUNDS = Boolean.getBoolean("millrace.long") ? 3 : 1;
    private static final int HISTORIES = Boolean.getBoolean("millrace.long") ? 30 : 3;

    /**
     * These change nothing, and show what reaches each broker in its own time: markers, time-outs, and in Kafka an
     * earlier step's change to the metadata. They must converge.
     */
    private static final Set<ApiKeys> LISTINGS = Set.of(
            ApiKeys.LIST_GROUPS,
            ApiKeys.LIST_TRANSACTIONS,
            ApiKeys.DESCRIBE_PRODUCERS,
            ApiKeys.DESCRIBE_LOG_DIRS,
            ApiKeys.LIST_CONFIG_RESOURCES,
            ApiKeys.DESCRIBE_CONFIGS,
            ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS);

    private record Difference(String request, String path, String millrace, String kafka) {
        /** A row names an API, the wrong field if it needs one, and the replies' fields that it excuses. */
        boolean isExcusedBy(List<String> row) {
            return request.replaceFirst(" v\\d+", "").concat(" ").startsWith(row.get(0) + " ")
                    && Stream.of(row.get(1).split(", ")).anyMatch(path::contains);
        }
    }

    @Test
    void theApiTableIsWhatTheBrokerAdvertises(Broker broker) throws IOException {
        assertThat(Page.table("APIs"))
                .containsExactlyInAnyOrderElementsOf(advertised(broker).stream()
                        .map(range -> List.of(
                                ApiKeys.forId(range.apiKey()).name, range.minVersion() + "-" + range.maxVersion()))
                        .toList());
    }

    @Test
    @Slow
    void repliesDifferOnlyWhereThePageSays() throws IOException {
        var rows = Page.table("Replies that differ");
        var differences = new ArrayList<Difference>();
        Map<String, String> kafkaDefaults;
        try (var millrace = start(Product.MILLRACE);
                var kafka = start(Product.KAFKA)) {
            var ours = new Side(millrace);
            var theirs = new Side(kafka);
            for (Step step : steps(millrace.broker(1))) {
                if (LISTINGS.contains(step.api())) {
                    differences.addAll(eventually()
                            .until(
                                    () -> take(step, ours, theirs),
                                    found -> unlisted(found, rows).isEmpty()));
                } else {
                    differences.addAll(take(step, ours, theirs));
                }
            }
            for (int seed = 0; seed < HISTORIES; seed++) {
                long fixed = seed;
                differences.addAll(replay(cluster -> History.play(cluster, fixed), millrace, kafka, rows));
            }
            var expected = CompletableFuture.supplyAsync(() -> ShareHistory.play(kafka));
            List<Answer> shared = ShareHistory.play(millrace);
            for (int step = 0; step < shared.size(); step++)
                differences.addAll(compare(shared.get(step), get(expected).get(step)));
            differences.addAll(replay(StreamsHistory::play, millrace, kafka, rows));
            kafkaDefaults = Defaults.of(kafka);
        }

        assertThat(unlisted(differences, rows))
                .as("differences that the page does not list")
                .isEmpty();
        assertThat(rows)
                .as("rows of the page, each of which must still be true")
                .allMatch(row -> differences.stream().anyMatch(difference -> difference.isExcusedBy(row)));
        for (var row : Page.table("Defaults that differ")) {
            for (String setting : row.get(0).split(", ", -1)) {
                assertThat(kafkaDefaults).containsEntry(setting, row.get(2).replaceFirst(", .*", ""));
            }
        }
    }

    @Test
    void aDifferentAnswerIsNoticed(Cluster cluster) {
        var side = new Side(cluster);
        var produce = new Step(ApiKeys.PRODUCE, (short) 13, true, 0);

        assertThat(compare(side.take(produce), side.take(produce)))
                .singleElement()
                .satisfies(difference -> assertThat(difference.path()).endsWith("base_offset"));
    }

    /** Each round has every advertised version once valid and once not, in an order of its own. */
    private static List<Step> steps(Broker broker) {
        var steps = new ArrayList<Step>();
        for (int seed = 0; seed < ROUNDS; seed++) {
            var random = new Random(seed);
            var round = new ArrayList<Step>();
            for (ApiVersion range : advertised(broker)) {
                ApiKeys api = ApiKeys.forId(range.apiKey());
                // Produce is advertised from version 0 and served from 3, as in Kafka.
                for (short v = api == ApiKeys.PRODUCE ? 3 : range.minVersion(); v <= range.maxVersion(); v++) {
                    round.add(new Step(api, v, true, 0));
                    round.add(new Step(api, v, false, random.nextLong()));
                }
            }
            Collections.shuffle(round, random);
            steps.addAll(round);
        }
        return steps;
    }

    private static Cluster start(Product product) {
        return Cluster.ofSize(1)
                .product(product)
                // When deleted records leave the disk is each broker's own affair, and shows in the latest timestamp.
                .set("log.retention.check.interval.ms", 3_600_000)
                .set("offsets.topic.num.partitions", 1)
                .set("group.streams.initial.rebalance.delay.ms", 0)
                .set("transaction.state.log.num.partitions", 1)
                .start();
    }

    private static List<Difference> take(Step step, Side millrace, Side kafka) {
        var expected = CompletableFuture.supplyAsync(() -> kafka.take(step));
        return compare(millrace.take(step), get(expected));
    }

    /** Stops at the first unlisted difference, since those that follow may be no more than its echo. */
    private static List<Difference> replay(
            Function<Cluster, List<Answer>> history, Cluster millrace, Cluster kafka, List<List<String>> rows) {
        var expected = CompletableFuture.supplyAsync(() -> history.apply(kafka));
        List<Answer> ours = history.apply(millrace);
        List<Answer> theirs = get(expected);
        var differences = new ArrayList<Difference>();
        for (int step = 0;
                step < Math.min(ours.size(), theirs.size())
                        && unlisted(differences, rows).isEmpty();
                step++) {
            differences.addAll(compare(ours.get(step), theirs.get(step)));
        }
        return differences;
    }

    private static List<Difference> unlisted(List<Difference> differences, List<List<String>> rows) {
        return differences.stream()
                .filter(difference -> rows.stream().noneMatch(difference::isExcusedBy))
                .toList();
    }

    private static List<Difference> compare(Answer millrace, Answer kafka) {
        var paths = new TreeSet<>(millrace.fields().keySet());
        paths.addAll(kafka.fields().keySet());
        // Kafka makes this topic in the background, and then shows it in every list.
        paths.removeIf(path -> path.contains("[__share_group_state]"));
        return paths.stream()
                .map(path -> new Difference(
                        millrace.request(),
                        path,
                        millrace.fields().get(path),
                        kafka.fields().get(path)))
                .filter(difference -> !Objects.equals(difference.millrace(), difference.kafka()))
                .toList();
    }

    private static List<ApiVersion> advertised(Broker broker) {
        try (var client = broker.connect()) {
            return List.copyOf(client.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                    .apiKeys());
        }
    }
}
