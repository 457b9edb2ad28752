package io.millrace.compat.bench;

import io.netty.handler.ssl.SslContext;
import java.time.Duration;
import java.util.Optional;
import org.apache.kafka.common.Uuid;

/** Where one {@link Run} writes. Closing it gives the disk space back. */
interface Sink extends AutoCloseable {
    Uuid topicId();

    int port(int partition);

    Optional<SslContext> tls();

    /** User and system time so far. */
    Duration cpuTime();

    @Override
    void close();
}
