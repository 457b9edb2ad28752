package io.millrace.compat.harness;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Apache Kafka's console tools, each run as the process that its script would start, and kcat. */
public enum Tool {
    ACLS("AclCommand"),
    BROKER_API_VERSIONS("BrokerApiVersionsCommand"),
    CLIENT_METRICS("ClientMetricsCommand"),
    CLUSTER("ClusterTool"),
    CONFIGS("ConfigCommand"),
    CONSOLE_CONSUMER("consumer.ConsoleConsumer"),
    CONSOLE_PRODUCER("ConsoleProducer"),
    CONSOLE_SHARE_CONSUMER("consumer.ConsoleShareConsumer"),
    SHARE_CONSUMER_PERF_TEST("ShareConsumerPerformance"),
    SHARE_GROUPS("consumer.group.ShareGroupCommand"),
    CONSUMER_GROUPS("consumer.group.ConsumerGroupCommand"),
    CONSUMER_PERF_TEST("ConsumerPerformance"),
    DELETE_RECORDS("DeleteRecordsCommand"),
    DUMP_LOG("DumpLogSegments"),
    FEATURES("FeatureCommand"),
    GET_OFFSETS("GetOffsetShell"),
    GROUPS("GroupsCommand"),
    LEADER_ELECTION("LeaderElectionCommand"),
    LOG_DIRS("LogDirsCommand"),
    METADATA_QUORUM("MetadataQuorumCommand"),
    PRODUCER_PERF_TEST("ProducerPerformance"),
    REASSIGN_PARTITIONS("reassign.ReassignPartitionsCommand"),
    STREAMS_GROUPS("streams.StreamsGroupCommand"),
    TOPICS("TopicCommand"),
    TRANSACTIONS("TransactionsCommand"),
    KCAT("");

    private final String mainClass;

    Tool(String mainClass) {
        this.mainClass = "org.apache.kafka.tools." + mainClass;
    }

    /** Runs the tool to a successful end and returns its standard output. */
    public String run(Object... args) {
        return start(args).awaitSuccess();
    }

    /** As {@link #run}, with a file for standard input. */
    public String runReading(Path input, Object... args) {
        return ChildProcess.start(label(), command(args).redirectInput(input.toFile()))
                .awaitSuccess();
    }

    /** As {@link #run}, with the JVM flags of the tool's script, for a measurement. */
    public String runAsShipped(String words) {
        List<String> flags = List.of("-Xmx512M", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:MaxInlineLevel=15");
        var command = Checkout.kafkaCommand(flags, "WARN", mainClass, List.of(words.split(" ")));
        return ChildProcess.start(label(), new ProcessBuilder(command)).awaitSuccess();
    }

    public ChildProcess start(Object... args) {
        return ChildProcess.start(label(), command(args));
    }

    private String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private ProcessBuilder command(Object... args) {
        var words = new ArrayList<>(List.of(args).stream().map(Object::toString).toList());
        if (this == KCAT) {
            words.add(0, "kcat");
            return new ProcessBuilder(words);
        }
        return new ProcessBuilder(Checkout.kafkaCommand(KafkaLauncher.LIGHT_FLAGS, "WARN", mainClass, words));
    }
}
