package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import io.millrace.wire.api.ClientText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "remote", description = "Lists, checks and restores the topics in remote storage.")
public final class RemoteCommand {
    private static final String TOPICS = "By default, all.";

    @Command(name = "list", description = "Lists the topics in the bucket, whichever cluster wrote them.")
    void list(@Mixin RemoteBroker remote) {
        JsonReply reply = fetch(remote);
        remote.show(
                reply,
                () -> Table.of(
                        reply.objects("topics"), "name", "partition_count", "replication_factor", "in_cluster", "id"));
    }

    @Command(name = "verify", description = "Reads every remote segment back, and checks it against its manifest.")
    void verify(
            @Parameters(paramLabel = "TOPIC", description = TOPICS) @Nullable List<String> names,
            @Mixin RemoteBroker remote) {
        List<JsonReply> rows = new ArrayList<>();
        for (JsonReply topic : chosen(remote, names)) {
            for (int partition = 0; partition < topic.number("partition_count"); partition++)
                rows.add(verify(remote, topic, partition));
        }
        List<String> problems =
                rows.stream().flatMap(row -> row.texts("problems").stream()).toList();
        remote.show(
                listOf("partitions", rows),
                () -> Table.of(
                                rows,
                                "name",
                                "partition",
                                "start_offset",
                                "end_offset",
                                "segments",
                                "records",
                                "size_bytes")
                        + "\n\n"
                        + (problems.isEmpty()
                                ? "Every segment matches its manifest."
                                : problems.stream().map(ClientText::escaped).collect(Collectors.joining("\n"))));
        if (!problems.isEmpty())
            throw new CommandFailure("The bucket does not match its manifests. Problems: " + problems.size() + ".");
    }

    @Command(
            name = "restore",
            description =
                    "Brings topics back from the bucket, and takes the bucket over from the cluster that wrote them. It is safe to repeat.")
    void restore(
            @Parameters(paramLabel = "TOPIC", description = TOPICS) @Nullable List<String> names,
            @Option(
                            names = {"-r", "--replication-factor"},
                            paramLabel = "N",
                            description = "By default, what each topic had.")
                    @Nullable
                    Integer replicas,
            @Option(
                            names = {"-c", "--config"},
                            paramLabel = "key=value",
                            description = "A setting to change, such as retention.ms=-1.")
                    @Nullable
                    Map<String, String> config,
            @Option(names = "--dry-run", description = "Only shows where each partition would end.") boolean dryRun,
            @Option(
                            names = "--force",
                            description = "Goes on although the other cluster used the bucket in the last two minutes.")
                    boolean force,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        List<JsonReply> topics = chosen(remote, names);
        if (!dryRun)
            confirmation.require(
                    "Take the bucket over from the cluster that wrote it? That cluster can upload no more.");
        JsonObject wish = JsonObject.of("replication_factor", replicas)
                .with("config", config)
                .with("dry_run", dryRun)
                .with("force", force);
        List<JsonReply> rows = new ArrayList<>();
        Set<String> refusals = new LinkedHashSet<>();
        List<String> restored = new ArrayList<>();
        for (JsonReply topic : topics) {
            JsonReply reply = remote.call("POST", pathOf(topic) + "/restore", wish);
            if (reply.get("error") != null) refusals.add(reply.text("message"));
            if (Boolean.TRUE.equals(reply.get("restored"))) restored.add(topic.text("name"));
            reply.objects("partitions").forEach(partition -> rows.add(new JsonReply(named(topic, partition))));
        }
        if (!rows.isEmpty()) {
            remote.show(
                    listOf("partitions", rows),
                    () -> Table.of(rows, "name", "partition", "start_offset", "end_offset", "remote_bytes") + "\n\n"
                            + (dryRun ? "Nothing was changed." : outcomeOf(restored))
                            + " Records from each end offset on were not uploaded. Groups' offsets are not in the bucket.");
        }
        if (!refusals.isEmpty()) throw new CommandFailure(String.join(" ", refusals));
    }

    private static String outcomeOf(List<String> restored) {
        return restored.isEmpty()
                ? "Nothing was restored: this cluster already has what is listed."
                : "Restored " + ClientText.escaped(String.join(", ", restored)) + ".";
    }

    private static JsonReply verify(RemoteBroker remote, JsonReply topic, int partition) {
        String target = pathOf(topic) + "/partitions/" + partition + "/verify";
        JsonReply part = remote.get(target);
        Map<Object, @Nullable Object> total = named(topic, part);
        List<String> problems = new ArrayList<>(part.texts("problems"));
        while (part.get("next") != null) {
            part = remote.get(target + "?from=" + part.number("next"));
            problems.addAll(part.texts("problems"));
            for (String count : List.of("segments", "records", "size_bytes"))
                total.put(count, new JsonReply(total).number(count) + part.number(count));
            total.put("end_offset", part.get("end_offset"));
        }
        total.put("problems", problems);
        total.remove("next");
        return new JsonReply(total);
    }

    /** Of two topics with one name, the older was deleted too shortly before the cluster ended for the bucket to hear of it. */
    private static List<JsonReply> chosen(RemoteBroker remote, @Nullable List<String> names) {
        Map<String, JsonReply> byName = new TreeMap<>();
        for (JsonReply topic : fetch(remote).objects("topics")) {
            byName.merge(
                    topic.text("name"),
                    topic,
                    BinaryOperator.maxBy(Comparator.comparing(each -> each.text("version"))));
        }
        if (byName.isEmpty()) throw new CommandFailure("The bucket has no topics. Check remote.storage.url.");
        if (names == null) return List.copyOf(byName.values());
        return names.stream()
                .distinct()
                .map(name -> Optional.ofNullable(byName.get(name))
                        .orElseThrow(() -> new CommandFailure("The bucket has no topic named " + name
                                + ". `millrace remote list` shows those that it has.")))
                .toList();
    }

    private static JsonReply fetch(RemoteBroker remote) {
        return remote.getAll("/remote/topics?", "topics", "after");
    }

    private static Map<Object, @Nullable Object> named(JsonReply topic, JsonReply partition) {
        Map<Object, @Nullable Object> fields = new LinkedHashMap<>(Map.of("name", topic.text("name")));
        fields.putAll(partition.fields());
        return fields;
    }

    private static JsonReply listOf(String name, List<JsonReply> rows) {
        return new JsonReply(Map.of(name, rows.stream().map(JsonReply::fields).toList()));
    }

    private static String pathOf(JsonReply topic) {
        return "/remote/topics/" + RemoteBroker.escape(topic.text("id"));
    }
}
