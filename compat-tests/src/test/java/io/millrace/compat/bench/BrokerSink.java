package io.millrace.compat.bench;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/** A new topic on real brokers. With {@code tls}, it is reached through each broker's {@link #TLS_LISTENER}. */
record BrokerSink(Cluster cluster, RunTopic created, Optional<SslContext> tls) implements Sink {
    static final String TLS_LISTENER = "SSL";

    BrokerSink(Cluster cluster, Shape shape, Optional<SslContext> tls) {
        this(cluster, new RunTopic(cluster, shape.partitions(), shape.replicas(), shape.topicSettings()), tls);
    }

    @Override
    public Uuid topicId() {
        return created.topic().id();
    }

    @Override
    public int port(int partition) {
        Broker leader = created.leader(partition);
        return tls.isPresent() ? leader.port(TLS_LISTENER) : leader.port();
    }

    @Override
    public Duration cpuTime() {
        return Machine.cpuTime(cluster);
    }

    @Override
    public void close() {
        created.close();
    }
}
