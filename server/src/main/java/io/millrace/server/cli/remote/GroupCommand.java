package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ArgGroup;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "group", description = "Lists, describes, rewinds and deletes consumer groups.")
public final class GroupCommand {
    @Command(name = "list", description = "Lists the groups with their lag.")
    void list(@Mixin RemoteBroker remote) {
        JsonReply reply = remote.getAll("/groups?limit=1000&", "groups", "after");
        remote.show(
                reply,
                () -> Table.of(
                        reply.objects("groups"), "group_id", "state", "members", "lag", "lag_seconds", "topics"));
        if (Boolean.FALSE.equals(reply.get("complete")))
            throw new CommandFailure(
                    "Groups that have no coordinator just now are missing. `millrace status` says why.");
    }

    @Command(name = "describe", description = "Shows a group's members, and its lag in each partition.")
    void describe(@Parameters(paramLabel = "GROUP") String id, @Mixin RemoteBroker remote) {
        JsonReply group = remote.get(pathOf(id));
        remote.show(
                group,
                () -> Table.of(
                                List.of(group),
                                "group_id",
                                "type",
                                "state",
                                "coordinator",
                                "assignor",
                                "lag",
                                "lag_seconds")
                        + (group.objects("members").isEmpty()
                                ? ""
                                : "\n\n" + Table.of(group.objects("members"), "member_id", "client_id", "host"))
                        + "\n\n"
                        + Table.of(
                                group.objects("partitions"),
                                "topic",
                                "partition",
                                "committed",
                                "end_offset",
                                "lag",
                                "lag_seconds",
                                "member_id"));
    }

    @Command(name = "rewind", description = "Moves a group, back or forward. Stop its Kafka consumers first.")
    void rewind(
            @Parameters(paramLabel = "GROUP") String id,
            @ArgGroup(multiplicity = "1") Destination destination,
            @Option(
                            names = "--topic",
                            paramLabel = "TOPIC",
                            description = "With --to: only this topic. By default all that the group reads.")
                    @Nullable
                    String topic,
            @Option(names = "--dry-run", description = "Only shows what the offsets would be.") boolean dryRun,
            @Mixin Confirmation confirmation,
            @Mixin RemoteBroker remote) {
        String to = destination.to;
        JsonReply preview = remote.post(
                "/rewind",
                JsonObject.of("group_id", id)
                        .with("topic", topic)
                        .with(
                                to == null || to.matches("earliest|latest") ? "to" : "timestamp",
                                to == null ? null : Times.requireOneOr(to, "--to", "earliest|latest"))
                        .with("offsets", destination.offsets)
                        .with("dry_run", true));
        String bound = preview.isTrue("exact") ? "" : "up to ";
        // A broker of an earlier release gives no counts.
        String effect = preview.get("replayed") == null
                ? ""
                : "It reads " + bound + preview.number("replayed") + " record(s) again, and skips " + bound
                        + preview.number("skipped") + ". ";
        if (!dryRun) confirmation.require(effect + "Replace the committed offsets of the group " + id + "?");
        JsonReply reply = dryRun
                ? preview
                : remote.post("/rewind", JsonObject.of("group_id", id).with("offsets", preview.get("offsets")));
        List<JsonReply> rows = reply.object("offsets").fields().entrySet().stream()
                .map(offset -> new JsonReply(Map.of("partition", offset.getKey(), "offset", offset.getValue())))
                .toList();
        remote.show(
                reply,
                () -> Table.of(rows, "partition", "offset") + (dryRun ? "\n" + effect + "Nothing was changed." : ""));
    }

    @Command(name = "delete", description = "Deletes a group that has no members, with its offsets.")
    void delete(
            @Parameters(paramLabel = "GROUP") String id, @Mixin Confirmation confirmation, @Mixin RemoteBroker remote) {
        confirmation.require("Delete the group " + id + " with its offsets?");
        remote.show(remote.delete(pathOf(id)), () -> "Deleted " + id + ".");
    }

    static String pathOf(String id) {
        if (id.isEmpty()) throw new CommandFailure("The group's name is empty.");
        return "/groups/" + RemoteBroker.escape(id);
    }

    static final class Destination {
        @Option(
                names = "--to",
                paramLabel = "WHERE",
                description = "earliest, latest, or a time such as 2030-01-31T12:00:00Z.")
        @Nullable
        String to;

        @Option(
                names = "--offset",
                paramLabel = "TOPIC-N=OFFSET",
                description = "The next offset to read in one partition.")
        @Nullable
        Map<String, Long> offsets;
    }
}
