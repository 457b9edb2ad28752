package io.millrace.coordinator.store.etcd;

import static java.util.Collections.nCopies;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Real etcd members on free loopback ports, with their data in a temporary directory that closing deletes. */
public final class EtcdCluster implements AutoCloseable {
    private final Path directory;
    private final List<EtcdServer> members = new ArrayList<>();

    private EtcdCluster(Path directory) {
        this.directory = directory;
    }

    /** Starts {@code size} members, each with these extra flags, and waits until all of them serve. */
    public static EtcdCluster start(int size, String... flags) {
        return start(nCopies(size, EtcdHost.LOOPBACK), flags);
    }

    /** One member on each host. */
    public static EtcdCluster start(List<? extends EtcdHost> hosts, String... flags) {
        try {
            return start(Files.createTempDirectory("millrace-etcd"), "http", hosts, List.of(flags));
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    /** Takes over {@code directory}, which holds any file that the flags name. */
    static EtcdCluster start(Path directory, String scheme, int size, List<String> flags) {
        return start(directory, scheme, nCopies(size, EtcdHost.LOOPBACK), flags);
    }

    private static EtcdCluster start(
            Path directory, String scheme, List<? extends EtcdHost> hosts, List<String> flags) {
        var cluster = new EtcdCluster(directory);
        try {
            cluster.addMembers(scheme, hosts, flags);
            cluster.restart();
            return cluster;
        } catch (RuntimeException | AssertionError failure) {
            cluster.close();
            throw failure;
        }
    }

    public List<EtcdServer> members() {
        return List.copyOf(members);
    }

    public EtcdServer member(int index) {
        return members.get(index);
    }

    public List<URI> endpoints() {
        return members.stream().map(EtcdServer::endpoint).toList();
    }

    /** The value for a broker's {@code etcd.endpoints}. */
    public String endpointsSetting() {
        return endpoints().stream().map(URI::toString).collect(joining(","));
    }

    public void kill() {
        members.forEach(EtcdServer::kill);
    }

    /** Kills the members that run, starts all, and waits until all serve. */
    public void restart() {
        kill();
        members.forEach(EtcdServer::launch);
        members.forEach(EtcdServer::awaitReady);
    }

    @Override
    public void close() {
        kill();
        Directories.delete(directory);
    }

    private void addMembers(String scheme, List<? extends EtcdHost> hosts, List<String> extraFlags) {
        int size = hosts.size();
        List<EtcdLauncher> launchers = hosts.stream().map(EtcdLauncher::find).toList();
        List<Integer> ports = Stream.generate(Ports::reserve).limit(2L * size).toList();
        String peers = IntStream.range(0, size)
                .mapToObj(i -> {
                    int port = ports.get(size + i);
                    return EtcdServer.nameOf(port) + "=http://"
                            + launchers.get(i).peerHost(port) + ":" + port;
                })
                .collect(joining(","));
        var flags = new ArrayList<>(List.of("--initial-cluster=" + peers, "--pre-vote=true"));
        // A lone member has nobody to miss a heartbeat from, and waits out an election at each start.
        if (size == 1) flags.addAll(List.of("--heartbeat-interval=10", "--election-timeout=100"));
        flags.addAll(extraFlags);
        for (int i = 0; i < size; i++) {
            URI endpoint = URI.create(scheme + "://" + hosts.get(i).address() + ":" + ports.get(i));
            members.add(new EtcdServer(launchers.get(i), directory, endpoint, ports.get(size + i), flags));
        }
    }
}
