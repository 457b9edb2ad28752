package io.millrace.coordinator.store.etcd;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;

/** Runs etcd in a container whose client port is published on loopback, and whose files are the host's. */
final class EtcdContainer implements EtcdLauncher {
    private static final String IMAGE = "quay.io/coreos/etcd:v3.5.21";

    static boolean isAvailable() {
        return DockerClientFactory.instance().isDockerAvailable();
    }

    @Override
    public String listenHost() {
        return "0.0.0.0";
    }

    @Override
    public String peerHost(int peerPort) {
        return "etcd-" + peerPort;
    }

    @Override
    public Running launch(List<String> flags, int clientPort, int peerPort, Path sharedDirectory, Path output)
            throws IOException {
        Files.writeString(output, "");
        // As the directory's owner, so that the test can copy and delete what etcd writes.
        String owner = Files.getAttribute(sharedDirectory, "unix:uid").toString();
        GenericContainer<?> container = new GenericContainer<>(IMAGE);
        container.setPortBindings(List.of("127.0.0.1:" + clientPort + ":" + clientPort));
        container
                .withCreateContainerCmdModifier(create -> create.withUser(owner).withEntrypoint("/usr/local/bin/etcd"))
                .withCommand(flags.toArray(String[]::new))
                .withNetwork(Network.SHARED)
                .withNetworkAliases(peerHost(peerPort))
                .withFileSystemBind(sharedDirectory.toString(), sharedDirectory.toString(), BindMode.READ_WRITE)
                .withLogConsumer(frame -> append(output, frame.getUtf8String()))
                // Any output will do: a member cannot be ready before its peers have been started.
                .waitingFor(Wait.forLogMessage(".*", 1))
                .start();
        return new Started(container);
    }

    private static void append(Path output, String text) {
        try {
            Files.writeString(output, text, APPEND);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private record Started(GenericContainer<?> container) implements Running {
        @Override
        public boolean isAlive() {
            return container.isRunning();
        }

        @Override
        public void freeze() {
            container
                    .getDockerClient()
                    .pauseContainerCmd(container.getContainerId())
                    .exec();
        }

        @Override
        public void thaw() {
            container
                    .getDockerClient()
                    .unpauseContainerCmd(container.getContainerId())
                    .exec();
        }

        @Override
        public void kill() {
            container.stop();
        }
    }
}
