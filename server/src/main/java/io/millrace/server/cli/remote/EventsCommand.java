package io.millrace.server.cli.remote;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "events",
        description = "Shows recent elections, ISR changes, moves and changes of brokers, with their reasons.")
public final class EventsCommand implements Runnable {
    @Option(names = "--topic", paramLabel = "TOPIC", description = "Only this topic's.")
    private @Nullable String topic;

    @Option(
            names = {"-n", "--max"},
            paramLabel = "N",
            description = "How many of the newest. By default 200.")
    private int maxEvents = 200;

    @Mixin
    private RemoteBroker remote = new RemoteBroker();

    @Override
    public void run() {
        JsonReply reply = remote.get(
                "/events?limit=" + maxEvents + (topic == null ? "" : "&topic=" + RemoteBroker.escape(topic)));
        remote.show(
                reply,
                () -> Table.of(
                        reply.objects("events"), "time", "topic", "partition_count", "partitions", "change", "reason"));
    }
}
