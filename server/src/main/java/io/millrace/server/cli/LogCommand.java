package io.millrace.server.cli;

import picocli.CommandLine.Command;

@Command(
        name = "log",
        description = "Reads the files of a stopped broker, and changes nothing.",
        subcommands = {LogVerifyCommand.class, LogDumpCommand.class})
final class LogCommand {}
