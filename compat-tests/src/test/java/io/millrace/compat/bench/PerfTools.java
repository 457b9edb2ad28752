package io.millrace.compat.bench;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Tool;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** What a newcomer tries: Kafka's own performance tools on their defaults, against a broker that has just started. */
final class PerfTools {
    private static final int RECORD_BYTES = 1000;

    /** In the last line, which is of the whole run. */
    private static final Pattern PRODUCED = Pattern.compile("([\\d.]+) records/sec .* (\\d+) ms 99th");

    private PerfTools() {}

    static void measure(Stage stage) {
        long records = stage.plan().runBytes() / 2 / RECORD_BYTES;
        for (int i = 0; i < stage.plan().runs(); i++) {
            try (Cluster fresh = stage.promptlyDeleting(stage.ownCluster(1)).start();
                    var topic = new RunTopic(fresh, 1, 1, Map.of())) {
                Machine.touchPages(records * RECORD_BYTES);
                String where = "--bootstrap-server " + fresh.bootstrap() + " --topic "
                        + topic.topic().name();
                produce(stage, where + " --num-records " + records);
                Audit.checkStored(fresh, topic.topic(), records);
                consume(
                        stage,
                        where + " --num-records " + records + " --group " + Clients.uniqueName("bench"),
                        records);
            }
        }
    }

    private static void produce(Stage stage, String arguments) {
        var summary = PRODUCED.matcher(Tool.PRODUCER_PERF_TEST.runAsShipped(
                        arguments + " --throughput -1 --record-size " + RECORD_BYTES))
                .results()
                .findFirst()
                .orElseThrow();
        stage.note(Figure.PERF_PRODUCER_RATE, Double.parseDouble(summary.group(1)));
        stage.note(Figure.PERF_PRODUCER_P99, Double.parseDouble(summary.group(2)));
    }

    /** The rate leaves out joining the group, which is mostly the three seconds that both brokers wait for more members. */
    private static void consume(Stage stage, String arguments, long records) {
        List<List<String>> table = Tool.CONSUMER_PERF_TEST
                .runAsShipped(arguments)
                .lines()
                .filter(line -> line.contains(", "))
                .map(line -> List.of(line.split(", ")))
                .toList();
        List<String> names = table.get(0);
        List<String> values = table.get(table.size() - 1);
        Audit.check(
                "the number of records read",
                Long.parseLong(values.get(names.indexOf("data.consumed.in.nMsg"))),
                records);
        stage.note(Figure.PERF_CONSUMER_RATE, Double.parseDouble(values.get(names.indexOf("fetch.nMsg.sec"))));
    }
}
