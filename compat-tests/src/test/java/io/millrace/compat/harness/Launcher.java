package io.millrace.compat.harness;

import java.nio.file.Path;
import java.util.Map;

/** What differs between the products in running one cluster's brokers. */
interface Launcher {
    /** The settings this product needs beyond the node id, the listener and the data directory. */
    Map<String, String> baseSettings(int nodeId, String listener);

    /** Does whatever the product requires before a first start on an empty directory. */
    void format(Path settingsFile);

    ProcessBuilder command(Path settingsFile);
}
