package io.millrace.compat.harness;

import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.loopback.Ports;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;

/** Runs Apache Kafka from its Maven jars, each node both broker and KRaft controller. */
final class KafkaLauncher implements Launcher {
    static final List<String> LIGHT_FLAGS =
            List.of("-Xms64m", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData");

    /** What kafka-server-start.sh and kafka-run-class.sh pass, without their GC log and JMX agent. */
    private static final List<String> SHIPPED_FLAGS = List.of(
            "-Xms1G",
            "-Xmx1G",
            "-server",
            "-XX:+UseG1GC",
            "-XX:MaxGCPauseMillis=20",
            "-XX:InitiatingHeapOccupancyPercent=35",
            "-XX:+ExplicitGCInvokesConcurrent",
            "-XX:MaxInlineLevel=15",
            "-Djava.awt.headless=true");

    private final Tuning tuning;
    private final String clusterId = Uuid.randomUuid().toString();
    private final List<String> controllers;

    KafkaLauncher(Tuning tuning, int nodes) {
        this.tuning = tuning;
        controllers = IntStream.range(0, nodes)
                .mapToObj(node -> Broker.HOST + ":" + Ports.reserve())
                .toList();
    }

    @Override
    public Map<String, String> baseSettings(int nodeId, String listener) {
        String replicas = Integer.toString(Math.min(3, controllers.size()));
        String minimum = controllers.size() < 3 ? "1" : "2";
        var settings = new HashMap<String, String>();
        settings.put("process.roles", "broker,controller");
        settings.put("listeners", listener + ",CONTROLLER://" + controllers.get(nodeId - 1));
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put("controller.quorum.voters", voters());
        settings.put("offsets.topic.replication.factor", replicas);
        settings.put("transaction.state.log.replication.factor", replicas);
        settings.put("transaction.state.log.min.isr", minimum);
        settings.put("share.coordinator.state.topic.replication.factor", replicas);
        settings.put("share.coordinator.state.topic.min.isr", minimum);
        settings.put("default.replication.factor", replicas);
        settings.put("min.insync.replicas", minimum);
        if (tuning == Tuning.LIGHT) {
            settings.put("group.initial.rebalance.delay.ms", "0");
            settings.put("log.initial.task.delay.ms", "0");
            settings.put("log.cleaner.dedupe.buffer.size", "4194304");
            settings.put("offsets.topic.num.partitions", "4");
            settings.put("share.coordinator.state.topic.num.partitions", "1");
        }
        return settings;
    }

    @Override
    public void format(Path settingsFile) {
        var args = List.of("format", "--cluster-id", clusterId, "--config", settingsFile.toString());
        var command = Checkout.kafkaCommand(LIGHT_FLAGS, "WARN", "kafka.tools.StorageTool", args);
        ChildProcess.start("kafka-storage", new ProcessBuilder(command)).awaitSuccess();
    }

    @Override
    public ProcessBuilder command(Path settingsFile) {
        var flags = tuning == Tuning.LIGHT ? LIGHT_FLAGS : SHIPPED_FLAGS;
        return new ProcessBuilder(
                Checkout.kafkaCommand(flags, "INFO", "kafka.Kafka", List.of(settingsFile.toString())));
    }

    private String voters() {
        return IntStream.range(0, controllers.size())
                .mapToObj(index -> (index + 1) + "@" + controllers.get(index))
                .collect(joining(","));
    }
}
