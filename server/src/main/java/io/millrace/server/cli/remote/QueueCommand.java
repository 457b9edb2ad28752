package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import io.millrace.wire.api.ClientText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "queue", description = "Shows and configures queues (share groups), and redrives their dead letters.")
public final class QueueCommand {
    private static final int MAX_DEAD_ROWS = 20;

    @Command(name = "list", description = "Lists the queues with their jobs.")
    void list(@Mixin RemoteBroker remote) {
        JsonReply reply = remote.getAll("/queues?limit=1000&", "queues", "after");
        remote.show(reply, () -> table(reply.objects("queues"), "group_id", "topics", "members"));
        if (Boolean.FALSE.equals(reply.get("complete"))) {
            throw new CommandFailure(
                    "Queues that have no coordinator just now are missing. `millrace status` says why.");
        }
    }

    @Command(
            name = "describe",
            description =
                    "Shows a queue's jobs in each partition, its settings, and the offsets of its latest dead jobs.")
    void describe(@Parameters(paramLabel = "GROUP") String id, @Mixin RemoteBroker remote) {
        JsonReply queue = remote.get(pathOf(id));
        remote.show(
                queue,
                () -> paragraphs(
                        table(List.of(queue), "group_id", "members"),
                        table(queue.objects("partitions"), "topic", "partition"),
                        deadJobs(queue),
                        settings(queue),
                        queue.number("archiving") == 0 || queue.get("dead_letter_problem") != null
                                ? ""
                                : "If dead letters stay unwritten, the log of their partition's leader says why.",
                        queue.number("partitions_at_limit") == 0
                                ? ""
                                : queue.number("partitions_at_limit")
                                        + " partition(s) read no new jobs until some are settled: they are at group.share.partition.max.unsettled.records, or a broker is short of memory."));
    }

    @Command(name = "configure", description = "Changes a queue's settings. The queue need not exist yet.")
    void configure(
            @Parameters(index = "0", paramLabel = "GROUP") String id,
            @Parameters(index = "1..*", paramLabel = "NAME=VALUE", description = "Such as share.ordering=key.")
                    @Nullable
                    Map<String, String> values,
            @Option(names = "--unset", paramLabel = "NAME", description = "Puts a setting back to its default.")
                    @Nullable
                    List<String> unset,
            @Mixin RemoteBroker remote) {
        JsonObject configs = JsonObject.from(values == null ? Map.of() : values);
        if (unset != null) unset.forEach(name -> configs.with(name, null));
        JsonReply reply = remote.post(pathOf(id) + "/config", JsonObject.of("config", configs));
        remote.show(reply, () -> settings(reply).isEmpty() ? "The queue has no settings of its own." : settings(reply));
    }

    @Command(name = "redrive", description = "Sends a queue's dead letters back to the topics that they came from.")
    void redrive(
            @Parameters(paramLabel = "GROUP") String id, @Mixin Confirmation confirmation, @Mixin RemoteBroker remote) {
        confirmation.require("Write the dead letters of " + id
                + " to their topics again? Every group that reads those will get them.");
        long redriven = 0;
        long skipped = 0;
        JsonReply reply = new JsonReply(Map.of());
        do {
            reply = remote.post(pathOf(id) + "/redrive", new JsonObject().withAny("before", reply.get("before")));
            redriven += reply.number("redriven");
            skipped += reply.number("skipped");
        } while (reply.isTrue("more"));
        var total = new JsonReply(new TreeMap<>(Map.of("redriven", redriven, "skipped", skipped)));
        remote.show(
                total,
                () -> "Sent back " + total.number("redriven") + " job(s)."
                        + (total.number("skipped") == 0
                                ? ""
                                : " Passed over " + total.number("skipped")
                                        + " letter(s) that are another group's, or lack their job."));
    }

    private static String table(List<JsonReply> rows, String... leading) {
        Stream<String> figures =
                Stream.of("waiting", "in_flight", "retrying", "archiving", "dead", "expired", "oldest_seconds");
        return Table.of(
                rows.stream().map(QueueCommand::withUnknowns).toList(),
                Stream.concat(Stream.of(leading), figures).toArray(String[]::new));
    }

    private static JsonReply withUnknowns(JsonReply row) {
        Map<Object, Object> fields = new HashMap<>();
        row.fields().forEach((name, value) -> fields.put(name, Objects.requireNonNullElse(value, "unknown")));
        return new JsonReply(fields);
    }

    private static String deadJobs(JsonReply queue) {
        List<JsonReply> rows = new ArrayList<>();
        for (JsonReply partition : queue.objects("partitions")) {
            List<JsonReply> ranges = partition.objects("recent_dead");
            for (JsonReply range : ranges.subList(Math.max(0, ranges.size() - MAX_DEAD_ROWS), ranges.size())) {
                long first = range.number("first_offset");
                long last = range.number("last_offset");
                rows.add(new JsonReply(Map.of(
                        "topic", partition.text("topic"),
                        "partition", partition.number("partition"),
                        "dead_offsets", first == last ? "" + first : first + "-" + last,
                        "deliveries", range.number("delivery_count"))));
            }
        }
        return rows.isEmpty() ? "" : Table.of(rows, "topic", "partition", "dead_offsets", "deliveries");
    }

    private static String settings(JsonReply queue) {
        if (queue.get("config") == null) return "";
        return paragraphs(
                queue.object("config").fields().entrySet().stream()
                        .map(setting -> ClientText.escaped(setting.toString()))
                        .collect(Collectors.joining("\n")),
                queue.get("dead_letter_problem") == null
                        ? ""
                        : Table.cell(queue, "dead_letter_problem") + " Dead jobs wait until then.");
    }

    private static String paragraphs(String... texts) {
        return Stream.of(texts).filter(text -> !text.isEmpty()).collect(Collectors.joining("\n\n"));
    }

    private static String pathOf(String id) {
        if (id.isEmpty()) throw new CommandFailure("The queue's name is empty.");
        return "/queues/" + RemoteBroker.escape(id);
    }
}
