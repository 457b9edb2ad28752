package io.millrace.server.share;

import io.millrace.coordinator.loop.Loop;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.producer.InternalProducer;
import io.millrace.server.common.AsyncSemaphore;
import io.millrace.server.common.Futures;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.replica.read.FetchService;
import java.io.UncheckedIOException;
import java.util.concurrent.Executor;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.LoggerFactory;

/**
 * What share partitions need of the broker around them.
 *
 * @param client has the broker's own rights. Its loop owns the partitions.
 * @param workers for decompression
 */
record ShareEnvironment(
        BrokerConfig config,
        ClusterClient client,
        FetchService fetches,
        ShareStateClient states,
        InternalProducer producer,
        ShareMemory memory,
        AsyncSemaphore deadLetterRounds,
        Executor workers) {
    /** The protocol's error behind a failure. One that has none is a fault of the broker's own, and is logged. */
    static Errors errorOf(Throwable failure) {
        Throwable cause = Futures.unwrap(failure);
        if (cause instanceof BatchRefusal) return Errors.CORRUPT_MESSAGE;
        if (cause instanceof UncheckedIOException) return Errors.KAFKA_STORAGE_ERROR;
        if (!(cause instanceof ClientException))
            LoggerFactory.getLogger(ShareService.class).error("A share partition failed", cause);
        return ClusterError.errorOf(cause);
    }

    Loop loop() {
        return client.loop();
    }
}
