package io.millrace.compat.harness;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Runs the packaged distribution through its own script. */
record MillraceLauncher(Tuning tuning, Optional<String> etcdEndpoints) implements Launcher {
    @Override
    public Map<String, String> baseSettings(int nodeId, String listener) {
        var settings = new HashMap<String, String>();
        settings.put("http.listener", "http://" + Broker.HOST + ":" + Ports.reserve());
        etcdEndpoints.ifPresent(endpoints -> settings.put("etcd.endpoints", endpoints));
        return settings;
    }

    @Override
    public void format(Path settingsFile) {
        // Millrace has no format step.
    }

    @Override
    public ProcessBuilder command(Path settingsFile) {
        var builder = new ProcessBuilder(Checkout.millrace().toString(), "start", settingsFile.toString());
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        if (tuning == Tuning.LIGHT) {
            builder.environment().put("JDK_JAVA_OPTIONS", "-XX:TieredStopAtLevel=1");
        }
        return builder;
    }
}
