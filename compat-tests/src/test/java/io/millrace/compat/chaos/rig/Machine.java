package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.RawClient;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import javax.net.SocketFactory;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;

/** One broker with its host and its disk. A fault holds the lock of each part that it breaks, the disk's first. */
public final class Machine {
    static final String SMALL_JVM = "MILLRACE_OPTS=-XX:+UseSerialGC -Xms64m";

    private static final Duration ANSWER_PATIENCE = Duration.ofSeconds(2);

    private final Broker broker;
    private final Host host;
    private final Optional<LoopDisk> disk;
    private final Lock diskLock = new ReentrantLock();
    private final Lock processLock = new ReentrantLock();

    Machine(Broker broker, Host host, Optional<LoopDisk> disk, String jvmOptions) {
        this.broker = broker;
        this.host = host;
        this.disk = disk;
        broker.set(
                "http.listener",
                "http://" + host.address() + ":" + URI.create(broker.httpUrl()).getPort());
        disk.ifPresent(own -> broker.set("log.dirs", own.root().resolve("data")));

        var prefix = new ArrayList<>(host.entry());
        prefix.addAll(List.of("env", SMALL_JVM + " " + jvmOptions));
        broker.moveTo(host.address(), prefix);
    }

    public Broker broker() {
        return broker;
    }

    public int id() {
        return broker.id();
    }

    public Host host() {
        return host;
    }

    public LoopDisk disk() {
        return disk.orElseThrow();
    }

    public Lock diskLock() {
        return diskLock;
    }

    public Lock processLock() {
        return processLock;
    }

    /** Does nothing to a broker that is down. The caller holds the process lock. */
    public void signal(String name) {
        if (broker.isRunning())
            Shell.run("sh", "-c", "kill -" + name + " " + broker.process().pid() + " || true");
    }

    /** Whether the latest process has got as far as serving. */
    public boolean hasServed() {
        ChildProcess process = broker.process();
        return process.stdout().contains(" is listening on ");
    }

    /** The cluster as this broker sees it, if it serves and answers soon. */
    public Optional<MetadataResponseData> view() {
        if (!hasServed()) return Optional.empty();
        try (var client = new RawClient(
                SocketFactory.getDefault(), new InetSocketAddress(host.address(), broker.port()), ANSWER_PATIENCE)) {
            return Optional.of(client.call(new MetadataRequestData().setTopics(null), 12, MetadataResponseData.class));
        } catch (UncheckedIOException noAnswer) {
            return Optional.empty();
        }
    }

    @Override
    public String toString() {
        return broker.toString();
    }
}
