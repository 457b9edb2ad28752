package io.millrace.server.cli.remote;

import io.millrace.server.http.reply.JsonObject;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "broker", description = "Shows how brokers are loaded, empties one, and changes their settings.")
public final class BrokerCommand {
    private static final long POLL_MS = 250;

    @Command(name = "balance", description = "Shows each broker's share, and the moves under way.")
    void balance(@Mixin RemoteBroker remote) {
        JsonReply balance = remote.get("/balance");
        List<JsonReply> moves = balance.objects("moves");
        remote.show(
                balance,
                () -> Table.of(
                                balance.objects("brokers"),
                                "id",
                                "state",
                                "draining",
                                "rack",
                                "leaders",
                                "replicas",
                                "disk_bytes",
                                "bytes_per_second")
                        + (moves.isEmpty()
                                ? "\n\nNothing is being moved."
                                : "\n\n"
                                        + Table.of(
                                                moves,
                                                "topic",
                                                "partition",
                                                "from",
                                                "to",
                                                "copying",
                                                "cause",
                                                "copied_bytes",
                                                "size_bytes",
                                                "reason")));
    }

    @Command(
            name = "drain",
            description = "Moves every replica off a broker, running or dead. It goes on if this command is stopped.")
    void drain(
            @Parameters(paramLabel = "ID") int id,
            @Option(names = "--no-wait", description = "Starts the drain and returns.") boolean noWait,
            @Mixin RemoteBroker remote)
            throws InterruptedException {
        JsonReply started = remote.post(pathOf(id), new JsonObject());
        if (noWait) {
            remote.show(started, () -> "Draining broker " + id + ". Run this again without --no-wait to follow it.");
            return;
        }
        remote.show(awaitEmpty(id, remote), () -> "Broker " + id + " is empty, and can be stopped for good.");
    }

    @Command(name = "undrain", description = "Lets a drained broker take replicas again.")
    void undrain(@Parameters(paramLabel = "ID") int id, @Mixin RemoteBroker remote) {
        remote.show(remote.delete(pathOf(id)), () -> "Broker " + id + " takes replicas again.");
    }

    @Command(name = "config", description = "Shows or changes the settings of a running broker, or of all.")
    void config(
            @Parameters(paramLabel = "ID", description = "A broker's id, or default for all.") String id,
            @Mixin ConfigOptions options,
            @Mixin RemoteBroker remote) {
        options.run(remote, "/brokers/" + RemoteBroker.escape(id) + "/config");
    }

    private static JsonReply awaitEmpty(int id, RemoteBroker remote) throws InterruptedException {
        try (var bar = new ProgressBar("replicas moved")) {
            for (long total = 0; ; Thread.sleep(POLL_MS)) {
                JsonReply broker = remote.get("/balance?limit=1").objects("brokers").stream()
                        .filter(each -> each.number("id") == id)
                        .findFirst()
                        .orElseThrow();
                long left = broker.number("replicas");
                total = Math.max(total, left);
                bar.show(total - left, total);
                if (left == 0) return broker;
                if (!broker.isTrue("draining")) throw new CommandFailure("The drain was called off.");
                if (left == broker.number("stranded")) {
                    throw new CommandFailure(
                            left + " partition(s) on broker " + id + " have no leader to be copied from."
                                    + " Start a broker that has them, or delete their topics; the drain then goes on.");
                }
            }
        }
    }

    private static String pathOf(int id) {
        return "/brokers/" + id + "/drain";
    }
}
