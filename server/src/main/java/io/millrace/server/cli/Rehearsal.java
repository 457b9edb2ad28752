package io.millrace.server.cli;

import io.millrace.server.broker.Broker;
import io.millrace.server.config.BrokerConfig;
import java.util.Map;
import picocli.CommandLine;

/**
 * Starts and stops a throwaway broker. bin/millrace runs this once, and archives the classes that it loaded so that
 * every later start maps them instead of parsing them.
 */
public final class Rehearsal {
    private Rehearsal() {}

    /** Takes a directory to keep the broker's data in. */
    public static void main(String[] args) {
        new CommandLine(new Millrace()).parseArgs("start", "server.properties", "--override", "node.id=1");
        Broker.start(BrokerConfig.of(Map.of("listeners", "PLAINTEXT://127.0.0.1:0", "log.dirs", args[0])))
                .close();
        System.exit(0);
    }
}
