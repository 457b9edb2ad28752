package io.millrace.server.metrics;

import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.store.MetadataStore;
import io.millrace.coordinator.store.StoreHealth;
import io.millrace.log.disk.Disk;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.node.Node;
import io.millrace.server.replica.Replicas;
import io.millrace.server.security.access.AuditLog;
import io.millrace.server.security.quota.ClientQuotas;
import io.millrace.server.security.quota.ConnectionQuotas;
import io.millrace.server.security.quota.QuotaKey;
import io.millrace.wire.api.Api;
import io.millrace.wire.server.ClientLimits;
import io.millrace.wire.server.ConnectionCounts;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** All that a broker counts as it runs. The wiring passes its parts through here, and they know nothing of it. */
public final class BrokerMetrics {
    private final List<MeteredApi<?, ?>> apis = new CopyOnWriteArrayList<>();
    private final TopicTraffic traffic = new TopicTraffic();
    private final ClusterHealth cluster = new ClusterHealth();
    private final TimedStore.Calls storeCalls = new TimedStore.Calls();
    private final LoginCounts logins = new LoginCounts();
    private final Latencies syncs = new Latencies();
    private final List<Consumer<MetricValues>> reporters = new CopyOnWriteArrayList<>();

    private final AuditLog audit;

    public BrokerMetrics(AuditLog audit) {
        this.audit = audit;
    }

    public LoginCounts logins() {
        return logins;
    }

    public Disk timed(Disk disk) {
        return new TimedDisk(disk, syncs);
    }

    public MetadataStore timed(MetadataStore store) {
        return new TimedStore(store, storeCalls);
    }

    public List<Api<?, ?>> metered(List<Api<?, ?>> plain) {
        List<MeteredApi<?, ?>> metered = new ArrayList<>();
        for (Api<?, ?> api : plain) metered.add(new MeteredApi<>(api, traffic));
        apis.addAll(metered);
        return List.copyOf(metered);
    }

    /** Call it before the metadata starts. */
    public void follow(MetadataManager metadata) {
        metadata.beforePublishing(traffic::onMetadata);
        metadata.beforePublishing(cluster::onMetadata);
    }

    public void follow(Replicas replicas) {
        replicas.countProducedRecords(traffic::onAppended);
    }

    public void follow(ClientQuotas quotas) {
        reporters.add(out -> {
            for (QuotaKey key : QuotaKey.values()) {
                String[] label = {"quota", key.text()};
                long waitedSeconds = quotas.throttleTime(key).toSeconds();
                out.counter("throttles", "Waits imposed by a quota", quotas.throttleCount(key), label);
                out.counter("throttle.seconds", "Those waits, added up", waitedSeconds, label);
            }
        });
    }

    public void follow(ConnectionQuotas quotas) {
        reporters.add(out -> out.counter(
                "connections.throttled", "Connections delayed or refused for coming too fast", quotas.throttleCount()));
    }

    public void follow(DynamicConfig dynamic) {
        reporters.add(out -> out.gauge(
                "unapplied.settings",
                "Parts of the broker that cannot use their dynamic settings",
                dynamic.failingParts()));
    }

    public void follow(ClientLimits clientLimits) {
        reporters.add(out -> {
            ConnectionCounts connections = clientLimits.connections();
            long heldBytes = clientLimits.memory().usedBytes();
            out.gauge("connections", "Open connections to the Kafka listeners", connections.open());
            out.counter(
                    "connections.over.limit", "Connections that the limits had no room for", connections.refusals());
            out.gauge("request.memory.bytes", "Held by requests and unsent replies", heldBytes);
        });
    }

    void report(MetricValues out, Node node, StoreHealth store) {
        reporters.forEach(reporter -> reporter.accept(out));
        apis.forEach(api -> api.report(out));
        traffic.report(out, node.replicas());
        cluster.report(out, node.metadata().image(), node.incarnation().nodeId(), store);
        StorageHealth.report(out, node);
        TierMetrics.report(out, node);
        LinkMetrics.report(out, node.metadata().image(), System.currentTimeMillis());
        storeCalls.report(out);
        out.counter("access.denials", "Refusals for want of a right", audit.denials());
        out.counter("login.failures", "Logins that failed", audit.failedLogins());
        logins.report(out);
        out.histogram("fsync.duration", "Syncs of files and directories", syncs);
    }
}
