package io.millrace.compat.tier;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** The chores that tests of tiered storage share. */
final class Tiering {
    static final long EARLIEST_LOCAL = -4;
    static final long LATEST_TIERED = -5;
    static final long EARLIEST_PENDING_UPLOAD = -6;

    /** A segment is rolled, uploaded and removed as soon as writes pause. */
    static final Map<String, String> EAGER = Map.of("remote.storage.enable", "true", "local.retention.ms", "100");

    private Tiering() {}

    /** Upkeep that takes minutes by default happens several times a second. */
    static Cluster.Builder cluster(int size) {
        return Cluster.ofSize(size)
                .set("log.retention.check.interval.ms", 100)
                .set("log.segment.delete.delay.ms", 200)
                .set("offsets.topic.num.partitions", 1)
                .set("transaction.state.log.num.partitions", 1);
    }

    static Cluster.Builder clusterOn(Path directory, int size) {
        return cluster(size)
                .set("remote.log.storage.system.enable", true)
                .set("remote.storage.url", "file://" + directory);
    }

    /** Each is "name=value". */
    static void alter(Clients clients, Topic topic, String... changes) {
        List<AlterConfigOp> ops = Stream.of(changes)
                .map(change -> change.split("=", 2))
                .map(parts -> new AlterConfigOp(new ConfigEntry(parts[0], parts[1]), AlterConfigOp.OpType.SET))
                .toList();
        get(clients.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic.name()), ops))
                .all());
    }

    static JsonNode partitions(Broker broker, Topic topic) {
        return new Http(broker).get("/topics/" + topic.name()).ok().get("partitions");
    }

    /** Waits until the leaders have no record of the topic on their disks. */
    static void awaitAllRemote(Broker broker, Topic topic) {
        var http = new Http(broker);
        eventually()
                .until(
                        () -> http.get("/topics/" + topic.name()).ok().get("partitions"),
                        partitions -> partitions
                                .valueStream()
                                .allMatch(
                                        partition -> partition.get("end_offset").isNumber()
                                                && partition
                                                        .get("end_offset")
                                                        .equals(partition.at("/tier/local_start_offset"))));
    }

    static ChildProcess millrace(Broker broker, String words) {
        var command = new ProcessBuilder(Checkout.millrace().toString());
        command.command().addAll(List.of((words + " --url " + broker.httpUrl()).split(" ")));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return ChildProcess.start("millrace", command);
    }
}
