package io.millrace.server.datadir;

import io.millrace.log.disk.LocalDisk;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.StartupException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Turns a single broker's data directory into a cluster member's. There is no way back. */
public final class Enrolment {
    private Enrolment() {}

    public static boolean isDone(BrokerConfig config) throws IOException {
        return identityIn(config.logDir()).clustered();
    }

    /** Call it with the directory locked. */
    public static void complete(BrokerConfig config) throws IOException {
        Identity alone = identityIn(config.logDir());
        var member = new Identity(alone.clusterId(), alone.nodeId(), alone.directoryId(), true);
        new LocalDisk().replace(config.logDir().resolve(DataDirectory.IDENTITY_FILE), ByteBuffer.wrap(member.encode()));
    }

    private static Identity identityIn(Path directory) throws IOException {
        Path file = directory.resolve(DataDirectory.IDENTITY_FILE);
        if (!Files.exists(file)) {
            throw new StartupException(
                    directory + " holds no broker's data. Give the settings that the broker starts with.");
        }
        return Identity.decode(Files.readAllBytes(file), file);
    }
}
