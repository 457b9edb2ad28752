package io.millrace.server.cli.remote;

import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "status",
        description = "Shows the brokers. Exits with 1 if a partition is offline or short of replicas.")
public final class StatusCommand implements Callable<Integer> {
    @Mixin
    private Remote remote = new Remote();

    @Override
    public Integer call() {
        Reply cluster = remote.get("/brokers");
        remote.show(
                cluster,
                () -> Table.of(
                                List.of(cluster),
                                "cluster_id",
                                "controller",
                                "topics",
                                "partitions",
                                "under_replicated",
                                "offline")
                        + "\n\n"
                        + Table.of(
                                cluster.objects("brokers"), "id", "state", "rack", "leaders", "replicas", "listeners"));
        return cluster.number("under_replicated") + cluster.number("offline") == 0 ? 0 : 1;
    }
}
