package io.millrace.server.node;

import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/** The directory that a node keeps its data in, and whose it is. */
public interface Home {
    Path path();

    UUID directoryId();

    /** Empty until a cluster has adopted the directory. */
    Optional<String> clusterId();

    /** Binds a new directory to a cluster for good. Throws if it is another cluster's. */
    void adopt(String clusterId);
}
