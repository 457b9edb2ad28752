package io.millrace.server.cli.remote;

import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.millrace.server.http.reply.JsonObject;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "consume", description = "Prints a topic's records, a value to a line, and stops at the end.")
public final class ConsumeCommand implements Callable<Integer> {
    private static final long FOLLOW_PAUSE_MS = 100;
    private static final int FOLLOW_WAIT_MS = 5000;

    /** How long it waits out a rebalance or an election, as the broker does for a read outside a group. */
    private static final Duration RETRY_TIMEOUT = Duration.ofSeconds(15);

    /** Whatever takes the output may be slow, and the consumer does not poll meanwhile. */
    private static final int IDLE_TIMEOUT_MS = 60_000;

    @Parameters(paramLabel = "TOPIC")
    private String topic = "";

    @Option(
            names = "--from",
            paramLabel = "WHERE",
            description =
                    "earliest (the default), latest, an offset, -N for the last N of each partition, or a time such as 2030-01-31T12:00:00Z.")
    private String from = "earliest";

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "N",
            description = "Reads only this partition.")
    private @Nullable Integer partition;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "Reads as a member of this group, and commits what it prints.")
    private @Nullable String group;

    @Option(
            names = {"-f", "--follow"},
            description = "Waits for more, until Ctrl-C.")
    private boolean follow;

    @Option(
            names = {"-n", "--max"},
            paramLabel = "N",
            description = "Stops after this many records.")
    private long maxRecords = Long.MAX_VALUE;

    @Option(
            names = {"-K", "--key-separator"},
            paramLabel = "TEXT",
            description = "Prints the key and this text before each value.")
    private @Nullable String keySeparator;

    @Mixin
    private RemoteBroker remote = new RemoteBroker();

    private Set<String> warned = Set.of();

    @Override
    public Integer call() throws InterruptedException {
        if (maxRecords < 1) throw new CommandFailure("--max must be 1 or more.");
        var printer = new RecordPrinter(remote.json, keySeparator, maxRecords);
        if (group == null) readAlone(printer);
        else readInGroup(group, printer);
        return 0;
    }

    private void readAlone(RecordPrinter printer) throws InterruptedException {
        String start = Times.requireOneOr(from, "--from", "earliest|latest|-?\\d+");
        String seek = (start.contains("T") ? "timestamp=" : "offset=") + RemoteBroker.escape(start);
        Map<Long, Long> positions = new HashMap<>();
        while (true) {
            List<JsonReply> errors = new ArrayList<>();
            for (JsonReply state : partitions()) {
                long index = state.number("partition");
                long endOffset = state.get("end_offset") == null ? Long.MAX_VALUE : state.number("end_offset");
                // Stop at the end offset fetched above, or a busy partition would starve the next.
                while (printer.wantsMore() && positions.getOrDefault(index, -1L) < endOffset) {
                    String where = positions.containsKey(index) ? "offset=" + positions.get(index) : seek;
                    String path = TopicCommand.pathOf(topic) + "/partitions/" + index + "/records?";
                    JsonReply reply = remote.call("GET", path + where + "&" + printer.query(), null);
                    if (reply.get("error") != null) {
                        errors.add(reply);
                        break;
                    }
                    Long before = positions.put(index, reply.number("next_offset"));
                    // A reply that only got past aborted records is empty too.
                    if (!printer.print(reply.objects("records"))
                            || positions.get(index).equals(before)) break;
                }
            }
            failOn(errors);
            if (!follow || !printer.wantsMore()) return;
            // All that is in a partition added from here on has come since the start.
            seek = "offset=earliest";
            Thread.sleep(FOLLOW_PAUSE_MS);
        }
    }

    private List<JsonReply> partitions() {
        List<JsonReply> all = TopicCommand.fetch(remote, topic).objects("partitions");
        if (partition == null) return all;
        if (partition < 0 || partition >= all.size()) {
            throw new CommandFailure(
                    topic + " has no partition " + partition + ". Its partitions are 0 to " + (all.size() - 1) + ".");
        }
        return List.of(all.get(partition));
    }

    private void readInGroup(String groupId, RecordPrinter printer) throws InterruptedException {
        if (partition != null || !from.matches("earliest|latest")) {
            throw new CommandFailure(
                    "A group picks its own partitions and offsets. To move it, use: millrace group rewind");
        }
        String id = remote.post(
                        "/subscribe",
                        JsonObject.of("group_id", groupId)
                                .with("topics", List.of(topic))
                                .with("auto_offset_reset", from)
                                .with("idle_timeout_ms", IDLE_TIMEOUT_MS))
                .text("consumer_id");
        Supplier<JsonObject> member = () -> JsonObject.of("group_id", groupId).with("consumer_id", id);
        Runtime.getRuntime().addShutdownHook(new Thread(() -> leave(member.get())));
        String poll = "/poll?group_id=" + RemoteBroker.escape(groupId) + "&consumer_id=" + id + "&wait_ms="
                + (follow ? FOLLOW_WAIT_MS : 0) + "&";
        String cursor = "";
        long answeredNs = System.nanoTime();
        while (printer.wantsMore()) {
            JsonReply reply = remote.get(poll + printer.query() + cursor);
            if (reply.get("cursor") != null) cursor = "&cursor=" + reply.text("cursor");
            List<JsonReply> records = reply.objects("records");
            List<JsonReply> errors = reply.objects("errors");
            if (follow) warnOfNew(errors);
            if (!records.isEmpty()) {
                if (!printer.print(records)) return;
                commit(records, member.get());
                answeredNs = System.nanoTime();
            } else if (!follow) {
                boolean retriable = errors.stream().anyMatch(error -> error.number("status") == HTTP_UNAVAILABLE);
                if (!retriable || System.nanoTime() - answeredNs > RETRY_TIMEOUT.toNanos()) {
                    failOn(errors);
                    warnOfOtherMembers(groupId);
                    return;
                }
                Thread.sleep(FOLLOW_PAUSE_MS);
            }
        }
    }

    private void commit(List<JsonReply> records, JsonObject member) {
        Map<String, Long> offsets = new HashMap<>();
        records.forEach(record -> offsets.put(topic + "-" + record.text("partition"), record.number("offset") + 1));
        JsonReply committed = remote.call("POST", "/commit", member.with("offsets", offsets));
        // A partition that has moved or was rewound is read on from the group's commit.
        if (!committed.text("error").matches("not_assigned|rewound")) RemoteBroker.accepted(committed);
    }

    private void warnOfOtherMembers(String groupId) {
        try {
            if (remote.get(GroupCommand.pathOf(groupId)).objects("members").size() > 1)
                System.err.println(
                        "millrace: The group has other members, so this read only its share of the partitions.");
        } catch (CommandFailure unknown) {
            // The read itself has succeeded.
        }
    }

    private void warnOfNew(List<JsonReply> errors) {
        List<String> messages =
                errors.stream().map(error -> error.text("message")).toList();
        messages.stream()
                .filter(message -> !warned.contains(message))
                .forEach(message -> System.err.println("millrace: " + message));
        warned = Set.copyOf(messages);
    }

    private static void failOn(List<JsonReply> errors) {
        if (errors.isEmpty()) return;
        throw new CommandFailure(errors.get(0).text("message")
                + (errors.get(0).get("offset") == null
                        ? ""
                        : " Use -p and --from, or for a group `millrace group rewind`.")
                + (errors.size() > 1 ? " " + (errors.size() - 1) + " more partitions could not be read." : ""));
    }

    private void leave(JsonObject member) {
        try {
            remote.post("/leave", member);
        } catch (CommandFailure gone) {
            // The broker drops a consumer that has stopped polling.
        }
    }
}
