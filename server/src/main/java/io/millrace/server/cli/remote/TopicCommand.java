package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "topic", description = "Lists, creates, describes, changes and deletes topics.")
public final class TopicCommand {
    @Command(name = "list", description = "Lists the topics with their sizes.")
    void list(
            @Option(
                            names = "--sort",
                            paramLabel = "BY",
                            description = "size or traffic: the largest 10,000, largest first.")
                    @Nullable
                    String sort,
            @Mixin RemoteBroker remote) {
        JsonReply reply = remote.getAll(
                "/topics?stats=true&" + (sort == null ? "" : "limit=10000&sort=" + RemoteBroker.escape(sort) + "&"),
                "topics",
                "after");
        remote.show(
                reply,
                () -> Table.of(
                        reply.objects("topics").stream()
                                .map(topic -> topic.with("offsets", topic.get("records")))
                                .toList(),
                        "name",
                        "partitions",
                        "replication_factor",
                        "offsets",
                        "size_bytes",
                        "under_replicated",
                        "offline",
                        "faulty",
                        "records_in_per_second"));
    }

    @Command(name = "create", description = "Creates a topic.")
    void create(
            @Parameters(paramLabel = "TOPIC") String name,
            @Option(
                            names = {"-p", "--partitions"},
                            paramLabel = "N",
                            description = "By default the broker's num.partitions.")
                    @Nullable
                    Integer partitions,
            @Option(
                            names = {"-r", "--replication-factor"},
                            paramLabel = "N",
                            description = "By default 1 alone and 3 in a cluster.")
                    @Nullable
                    Integer replicas,
            @Option(
                            names = {"-c", "--config"},
                            paramLabel = "key=value",
                            description = "A topic setting, such as retention.ms=86400000.")
                    @Nullable
                    Map<String, String> config,
            @Mixin RemoteBroker remote) {
        JsonReply topic = remote.post(
                "/topics",
                JsonObject.of("name", name)
                        .with("partitions", partitions)
                        .with("replication_factor", replicas)
                        .with("config", config));
        remote.show(
                topic,
                () -> topic.get("partitions") == null
                        ? "Created " + name + "."
                        : "Created " + name + ": partitions " + topic.text("partitions") + ", replication factor "
                                + topic.text("replication_factor") + ".");
    }

    @Command(name = "describe", description = "Shows a topic's settings and partitions.")
    void describe(@Parameters(paramLabel = "TOPIC") String name, @Mixin RemoteBroker remote) {
        JsonReply topic = fetch(remote, name);
        remote.show(
                topic,
                () -> Table.of(List.of(topic), "name", "id", "replication_factor", "synced", "config") + "\n\n"
                        + Table.of(
                                topic.objects("partitions"),
                                "partition",
                                "leader",
                                "replicas",
                                "isr",
                                "start_offset",
                                "end_offset",
                                "size_bytes")
                        + tiersOf(topic));
        if (topic.isTrue("stale"))
            System.err.println(
                    "millrace: Leaders and in-sync replicas may be out of date. `millrace status` says why.");
    }

    @Command(name = "delete", description = "Deletes a topic with all its records.")
    void delete(
            @Parameters(paramLabel = "TOPIC") String name,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        confirmation.require("Delete the topic " + name + " with all its records?");
        remote.show(remote.delete(pathOf(name)), () -> "Deleted " + name + ".");
    }

    @Command(
            name = "config",
            description = "Shows or changes a topic's settings. It asks first if records would be deleted.")
    void config(
            @Parameters(paramLabel = "TOPIC") String name, @Mixin ConfigOptions options, @Mixin RemoteBroker remote) {
        options.run(remote, pathOf(name) + "/config");
    }

    @Command(name = "add-partitions", description = "Adds partitions, after which many keys go to another one.")
    void addPartitions(
            @Parameters(paramLabel = "TOPIC") String name,
            @Option(
                            names = "--total",
                            paramLabel = "N",
                            required = true,
                            description = "How many the topic is to have in all.")
                    int total,
            @Mixin RemoteBroker remote) {
        remote.show(
                remote.post(pathOf(name) + "/partitions", JsonObject.of("count", total)),
                () -> name + " has " + total + " partitions.");
    }

    @Command(name = "delete-records", description = "Deletes a topic's oldest records.")
    void deleteRecords(
            @Parameters(paramLabel = "TOPIC") String name,
            @Option(
                            names = "--before",
                            paramLabel = "WHERE",
                            required = true,
                            description = "latest for all, a time such as 2030-01-31T12:00:00Z, or with -p an offset.")
                    String before,
            @Option(
                            names = {"-p", "--partition"},
                            paramLabel = "N",
                            description = "Only in this partition.")
                    @Nullable
                    Integer partition,
            @Option(names = "--dry-run", description = "Only says how many would go.") boolean dryRun,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        String path = pathOf(name) + "/delete-records";
        JsonObject asked = deletionOf(name, before, partition);
        String id = remote.get(pathOf(name) + "?limit=1").text("id");
        JsonReply preview = remote.post(path, asked.with("topic_id", id).with("dry_run", true));
        String records =
                (preview.isTrue("exact") ? "" : "up to ") + preview.number("records") + " record(s) of " + name;
        if (dryRun) {
            remote.show(preview, () -> "Nothing was changed. It would delete " + records + ".");
            return;
        }
        confirmation.require("Delete " + records + "?");
        remote.show(
                remote.post(
                        path, JsonObject.of("offsets", preview.get("offsets")).with("topic_id", id)),
                () -> "Deleted " + records + ".");
    }

    @Command(name = "keys", description = "Shows the keys that take most of a partition's latest records.")
    void keys(
            @Parameters(paramLabel = "TOPIC") String name,
            @Option(
                            names = {"-p", "--partition"},
                            paramLabel = "N",
                            required = true)
                    int partition,
            @Mixin RemoteBroker remote) {
        JsonReply reply = remote.get(pathOf(name) + "/partitions/" + partition + "/keys");
        remote.show(
                reply,
                () -> Table.of(reply.objects("keys"), "records", "size_bytes", "key", "key_encoding") + "\nOf the last "
                        + reply.number("sampled") + " record(s).");
    }

    @Command(
            name = "salvage",
            description =
                    "Gives up the damaged records of a compacted partition, if no replica can heal them. Give it the leader's --url.")
    void salvage(
            @Parameters(paramLabel = "TOPIC") String name,
            @Option(
                            names = {"-p", "--partition"},
                            paramLabel = "N",
                            required = true)
                    int partition,
            @Option(
                            names = "--without",
                            paramLabel = "ID",
                            split = ",",
                            description = "Brokers that have a replica and will not return.")
                    @Nullable
                    List<Integer> without,
            @Option(names = "--dry-run", description = "Only shows what would be lost.") boolean dryRun,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        if (!dryRun) confirmation.require("Give up the damaged records of " + name + "-" + partition + "?");
        JsonReply reply = remote.post(
                pathOf(name) + "/partitions/" + partition + "/salvage",
                JsonObject.of("dry_run", dryRun).with("without", without));
        List<JsonReply> lost = reply.objects("lost");
        remote.show(
                reply,
                () -> (lost.isEmpty()
                                ? ""
                                : Table.of(lost, "first_offset", "last_offset", "size_bytes", "keys_complete", "keys")
                                        + "\n\n")
                        + reply.text("message"));
    }

    @Command(name = "pin", description = "Has the balancer leave a topic's replicas where they are.")
    void pin(@Parameters(paramLabel = "TOPIC") String name, @Mixin RemoteBroker remote) {
        remote.show(remote.post(pathOf(name) + "/pin", new JsonObject()), () -> "Pinned " + name + ".");
    }

    @Command(name = "unpin", description = "Lets the balancer move a topic's replicas again.")
    void unpin(@Parameters(paramLabel = "TOPIC") String name, @Mixin RemoteBroker remote) {
        remote.show(remote.delete(pathOf(name) + "/pin"), () -> "Unpinned " + name + ".");
    }

    private static JsonObject deletionOf(String name, String before, @Nullable Integer partition) {
        if (!before.matches("\\d{1,18}")) {
            String end = before.equals("latest")
                    ? before
                    : Times.require(before, "--before", "latest, an offset with -p, or ");
            return JsonObject.of("before", end).with("partition", partition);
        }
        if (partition == null) throw new CommandFailure("An offset belongs to one partition. Give that with -p.");
        return JsonObject.of("offsets", Map.of(name + "-" + partition, Long.parseLong(before)));
    }

    private static String tiersOf(JsonReply topic) {
        if (!topic.isTrue("tiered")) return "";
        List<JsonReply> rows = topic.objects("partitions").stream()
                .filter(partition -> partition.get("tier") != null)
                .map(partition -> {
                    Map<Object, @Nullable Object> fields =
                            new HashMap<>(partition.object("tier").fields());
                    fields.put("partition", partition.get("partition"));
                    // So that a missing figure shows as unknown.
                    partition.object("tier").fields().forEach((name, value) -> {
                        if (value == null && !name.equals("last_error")) fields.put(name + "_stale", true);
                    });
                    return new JsonReply(fields);
                })
                .toList();
        return "\n\n"
                + Table.of(
                        rows,
                        "partition",
                        "local_start_offset",
                        "tiered_end_offset",
                        "local_bytes",
                        "remote_bytes",
                        "upload_lag_bytes",
                        "upload_lag_seconds",
                        "last_error");
    }

    static JsonReply fetch(RemoteBroker remote, String name) {
        return remote.getAll(pathOf(name) + "?limit=10000&", "partitions", "from");
    }

    static String pathOf(String name) {
        if (name.isEmpty()) throw new CommandFailure("The topic's name is empty.");
        return "/topics/" + RemoteBroker.escape(name);
    }
}
