package io.millrace.coordinator.store.etcd;

import io.millrace.coordinator.loopback.Standstill;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs etcd as a child process. */
record EtcdBinary(Path binary, EtcdHost host) implements EtcdLauncher {
    @Override
    public String listenHost() {
        return host.address();
    }

    @Override
    public String peerHost(int peerPort) {
        return host.address();
    }

    @Override
    public Running launch(List<String> flags, int clientPort, int peerPort, Path sharedDirectory, Path output)
            throws IOException {
        var command = new ArrayList<>(List.of(binary.toString()));
        command.addAll(flags);
        var builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(output.toFile());
        // etcd refuses to start when a variable and a flag set the same thing.
        builder.environment().keySet().removeIf(name -> name.startsWith("ETCD_"));
        if (System.getProperty("os.arch").equals("aarch64"))
            builder.environment().put("ETCD_UNSUPPORTED_ARCH", "arm64");
        return new Child(host.start(builder));
    }

    private static final class Child implements Running {
        private final Process process;
        private final Thread killOnExit;

        Child(Process process) {
            this.process = process;
            this.killOnExit = new Thread(process::destroyForcibly);
            Runtime.getRuntime().addShutdownHook(killOnExit);
        }

        @Override
        public boolean isAlive() {
            return process.isAlive();
        }

        @Override
        public void freeze() {
            signal("STOP");
            Standstill.awaitOf(process.pid());
        }

        @Override
        public void thaw() {
            signal("CONT");
        }

        @Override
        public void kill() {
            process.destroyForcibly().onExit().join();
            Runtime.getRuntime().removeShutdownHook(killOnExit);
        }

        private void signal(String name) {
            try {
                Process kill = new ProcessBuilder("sh", "-c", "kill -" + name + " " + process.pid()).start();
                if (kill.onExit().join().exitValue() != 0) throw new IOException("etcd did not take SIG" + name);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }
}
