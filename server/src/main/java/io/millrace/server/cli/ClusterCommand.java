package io.millrace.server.cli;

import picocli.CommandLine.Command;

@Command(
        name = "cluster",
        description = "Runs a cluster on this machine, for trying it out.",
        subcommands = ClusterUpCommand.class)
final class ClusterCommand {}
