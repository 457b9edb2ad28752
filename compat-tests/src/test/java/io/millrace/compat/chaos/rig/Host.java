package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Undertaker;
import io.millrace.coordinator.store.etcd.EtcdHost;
import java.io.IOException;
import java.util.List;

/** A machine, as the network sees it. {@code entry} is what a command needs in front of it to run there. */
public record Host(String name, String address, List<String> entry) implements EtcdHost {
    @Override
    public Process start(ProcessBuilder command) throws IOException {
        command.command().addAll(0, entry);
        Process process = command.start();
        var undertaker = new Undertaker("kill -9 \"$1\"", process.pid());
        var unused = process.onExit().thenRun(undertaker::dismiss);
        return process;
    }

    @Override
    public String toString() {
        return name;
    }
}
