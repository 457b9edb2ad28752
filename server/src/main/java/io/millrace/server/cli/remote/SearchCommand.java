package io.millrace.server.cli.remote;

import static java.net.HttpURLConnection.HTTP_UNAVAILABLE;

import io.millrace.server.http.reply.JsonObject;
import io.millrace.wire.api.ClientText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "search",
        description = "Finds records in a whole topic, on the broker, and prints them in order of time.")
public final class SearchCommand implements Runnable {
    private static final int STEP_RECORDS = 1000;
    private static final int FOLLOW_WAIT_MS = 5000;

    @Parameters(index = "0", paramLabel = "TOPIC")
    private String topic = "";

    @Parameters(
            paramLabel = "TEXT",
            index = "1",
            arity = "0..1",
            description = "Text that a record must contain, in the same case.")
    private @Nullable String text;

    @Option(
            names = "--in",
            paramLabel = "PLACE",
            description = "Where TEXT must be: key, value or headers. By default anywhere.")
    private @Nullable String place;

    @Option(
            names = {"-k", "--key"},
            paramLabel = "KEY",
            description = "The whole key.")
    private @Nullable String key;

    @Option(names = "--base64", description = "Takes KEY as base64, which is how a binary key is printed.")
    private boolean keyIsBase64;

    @Option(names = "--from", paramLabel = "TIME", description = "The earliest time, such as 2030-01-31T12:00:00Z.")
    private @Nullable String from;

    @Option(names = "--to", paramLabel = "TIME", description = "The latest time.")
    private @Nullable String to;

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "N",
            description = "Searches only this partition.")
    private @Nullable Integer partition;

    @Option(names = "--newest", description = "Begins with the newest records.")
    private boolean newest;

    @Option(
            names = {"-f", "--follow"},
            description = "Searches what arrives from now on, until Ctrl-C.")
    private boolean follow;

    @Option(
            names = {"-n", "--max"},
            paramLabel = "N",
            description = "Stops after this many matches.")
    private long maxMatches = Long.MAX_VALUE;

    @Option(
            names = "--cursor-file",
            paramLabel = "FILE",
            description = "Notes how far it has come in this file, and goes on from there if the file exists.")
    private @Nullable Path cursorFile;

    @Mixin
    private RemoteBroker remote = new RemoteBroker();

    private final Set<String> errors = new LinkedHashSet<>();

    @Override
    public void run() {
        if (maxMatches < 1) throw new CommandFailure("--max must be 1 or more.");
        if (newest && follow) throw new CommandFailure("Give --newest or --follow, not both.");
        try {
            search();
        } catch (IOException failure) {
            throw new CommandFailure("Cannot use --cursor-file: " + failure + ".");
        }
        if (!errors.isEmpty() && !follow)
            throw new CommandFailure("Some records could not be searched, as said above.");
    }

    private void search() throws IOException {
        String cursor = cursorFile != null && Files.exists(cursorFile)
                ? Files.readString(cursorFile).strip()
                : null;
        long matches = 0;
        long searched = 0;
        boolean goesOn = true;
        while (goesOn) {
            try (var bar = new ProgressBar("offsets")) {
                JsonReply step = step(cursor, maxMatches - matches);
                // Steps that print nothing share one bar.
                while (!follow
                        && step.get("cursor") != null
                        && step.objects("records").isEmpty()
                        && step.objects("errors").isEmpty()) {
                    searched += step.number("searched");
                    bar.show(
                            step.number("total_offsets") - step.number("remaining_offsets"),
                            step.number("total_offsets"));
                    step = step(note(step), maxMatches - matches);
                }
                bar.end();
                step.objects("records").forEach(record -> remote.show(record, () -> lineOf(record)));
                if (System.out.checkError()) return;
                matches += step.objects("records").size();
                searched += step.number("searched");
                cursor = note(step);
                goesOn = !report(step) && cursor != null && matches < maxMatches;
            }
        }
        System.err.printf(
                Locale.ROOT,
                "Found %,d in %,d record(s)%s.%n",
                matches,
                searched,
                cursor == null ? "" : ", and stopped before the end");
    }

    private JsonReply step(@Nullable String cursor, long wanted) {
        return remote.post(
                TopicCommand.pathOf(topic) + "/search",
                JsonObject.of("order", follow ? "live" : newest ? "newest" : "oldest")
                        .with("contains", text)
                        .with("in", place)
                        .with("key", key)
                        .with("key_encoding", keyIsBase64 ? "base64" : null)
                        .with("from", Times.optional(from, "--from"))
                        .with("to", Times.optional(to, "--to"))
                        .with("partition", partition)
                        .with("cursor", cursor)
                        .with("limit", Math.min(wanted, STEP_RECORDS))
                        .with("wait_ms", FOLLOW_WAIT_MS));
    }

    /** Returns the step's cursor. The file goes once there is nothing left to go on with. */
    private @Nullable String note(JsonReply step) throws IOException {
        String cursor = step.get("cursor") == null ? null : step.text("cursor");
        if (cursorFile == null) return cursor;
        if (cursor == null) Files.deleteIfExists(cursorFile);
        else Files.writeString(cursorFile, cursor + "\n");
        return cursor;
    }

    /** Prints the errors that are new. Returns whether the search is to stop, as only partitions that cannot be read are left. */
    private boolean report(JsonReply step) {
        List<JsonReply> failed = step.objects("errors");
        for (JsonReply error : failed) {
            if (errors.add(error.text("message")))
                System.err.println("millrace: " + ClientText.escaped(error.text("message")));
        }
        return !follow
                && step.number("searched") == 0
                && failed.stream().anyMatch(error -> error.number("status") == HTTP_UNAVAILABLE);
    }

    private static String lineOf(JsonReply record) {
        return String.join(
                "\t",
                record.text("partition") + ":" + record.text("offset"),
                Instant.ofEpochMilli(record.number("timestamp")).toString(),
                fieldOf(record, "key"),
                fieldOf(record, "value"));
    }

    private static String fieldOf(JsonReply record, String name) {
        if (record.get(name) == null) return "(null)";
        return (record.get(name + "_encoding") == null ? "" : "base64:") + ClientText.escaped(record.text(name));
    }
}
