package io.millrace.coordinator.store.etcd;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A way to run etcd on this machine. */
interface EtcdLauncher {
    /** The binary named by {@code MILLRACE_ETCD}, else the one on {@code PATH}, else a container. */
    static EtcdLauncher find(EtcdHost host) {
        Optional<Path> binary = Optional.ofNullable(System.getenv("MILLRACE_ETCD"))
                .filter(name -> !name.isEmpty())
                .map(Path::of)
                .or(() -> Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .map(directory -> Path.of(directory, "etcd"))
                        .filter(Files::isExecutable)
                        .findFirst());
        if (binary.isPresent()) return new EtcdBinary(binary.get(), host);
        if (host.equals(EtcdHost.LOOPBACK) && EtcdContainer.isAvailable()) return new EtcdContainer();
        throw new IllegalStateException("These tests need etcd. Run them with bin/test, which fetches it; or install it"
                + " (apt install etcd-server, brew install etcd), name it in MILLRACE_ETCD, or start Docker.");
    }

    /** The address that a member binds. */
    String listenHost();

    /** The name under which other members reach the one with this peer port. */
    String peerHost(int peerPort);

    /** Starts a member that may use any file under {@code sharedDirectory}, and empties {@code output} for it. */
    Running launch(List<String> flags, int clientPort, int peerPort, Path sharedDirectory, Path output)
            throws IOException;

    /** A member that was started. */
    interface Running {
        boolean isAlive();

        void freeze();

        void thaw();

        /** Returns once it is gone. */
        void kill();
    }
}
