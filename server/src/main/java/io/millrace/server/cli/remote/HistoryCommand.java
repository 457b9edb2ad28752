package io.millrace.server.cli.remote;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "history",
        description = "Shows the last hour's traffic, lag and health, a line for every five seconds.")
public final class HistoryCommand implements Runnable {
    @Option(names = "--topic", paramLabel = "TOPIC", description = "This topic's traffic.")
    private @Nullable String topic;

    @Option(
            names = {"-g", "--group"},
            paramLabel = "GROUP",
            description = "This group's lag.")
    private @Nullable String group;

    @Mixin
    private RemoteBroker remote = new RemoteBroker();

    @Override
    public void run() {
        JsonReply reply = remote.get("/history?"
                + (topic == null ? "" : "topic=" + RemoteBroker.escape(topic) + "&")
                + (group == null ? "" : "group_id=" + RemoteBroker.escape(group)));
        List<JsonReply> samples = reply.objects("samples");
        remote.show(
                reply,
                () -> samples.isEmpty()
                        ? "There is no history yet."
                        : Table.of(
                                samples,
                                samples.get(0).fields().keySet().stream()
                                        .map(String::valueOf)
                                        .toArray(String[]::new)));
    }
}
