package io.millrace.server.broker;

import io.millrace.log.bucket.Bucket;
import io.millrace.log.bucket.FileBucket;
import io.millrace.log.remote.ManifestEdit;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerSettings;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.RemoteSettings;
import io.millrace.server.config.S3Location;
import io.millrace.server.config.def.StartupException;
import io.millrace.server.replica.tier.RemoteEnvironment;
import io.millrace.server.storage.s3.S3Bucket;
import java.time.Duration;

/** Gives a broker the bucket that its settings name. */
final class RemoteStorage {
    private static final Duration CHECK_PERIOD = Duration.ofSeconds(30);
    private static final Duration SWEEP_PERIOD = Duration.ofDays(1);

    private RemoteStorage() {}

    static RemoteEnvironment of(BrokerConfig config, DynamicConfig dynamic, BrokerThreads threads) {
        return new RemoteEnvironment(
                RemoteSettings.directory(config)
                        .<Bucket>map(FileBucket::new)
                        .or(() -> RemoteSettings.s3(config).map(RemoteStorage::s3))
                        .orElse(null),
                threads.abandonedPool("download", RemoteSettings.DOWNLOAD_THREADS, dynamic),
                threads.abandonedPool("upload", RemoteSettings.UPLOAD_THREADS, dynamic),
                RemoteSettings.cacheBytes(config),
                ManifestEdit.Layout.DEFAULT,
                Duration.ofMillis(Math.min(
                        config.get(BrokerSettings.RETENTION_CHECK_INTERVAL_MS),
                        Duration.ofDays(36_500).toMillis())),
                CHECK_PERIOD,
                SWEEP_PERIOD);
    }

    private static Bucket s3(S3Location location) {
        try {
            return S3Bucket.at(location);
        } catch (NoClassDefFoundError embedded) {
            throw new StartupException("The embedded broker has no S3 client. Set remote.storage.url to file:///path.");
        }
    }
}
