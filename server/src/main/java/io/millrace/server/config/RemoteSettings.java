package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.bool;
import static io.millrace.server.config.def.ValidValues.intBetween;
import static io.millrace.server.config.def.ValidValues.longFrom;
import static io.millrace.server.config.def.ValidValues.password;
import static io.millrace.server.config.def.ValidValues.text;

import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import java.net.URI;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The settings of remote storage. */
public final class RemoteSettings {
    static final SettingTable TABLE = new SettingTable();

    private static final Pattern S3_URL =
            Pattern.compile("(?i:s3)://([A-Za-z0-9][\\w.-]{1,254})((?:/+[\\w!*'().=@+-]+)*)/*");
    private static final Pattern FILE_URL = Pattern.compile("(?i:file):(?://)?(/[^/].*)");
    private static final Pattern HTTP_URL =
            Pattern.compile("(?i:https?)://([A-Za-z0-9.-]+|\\[[0-9a-fA-F:]+])(:\\d{1,5})?(/[\\w./-]*)?");

    static final Setting<Boolean> ENABLE = TABLE.add(
            "remote.log.storage.system.enable",
            bool(),
            "false",
            "Whether topics may use [tiered storage](../guides/tiered-storage.md).");
    static final Setting<String> URL = TABLE.add(
            "remote.storage.url",
            text().where(
                            "s3://bucket/prefix or file:///path",
                            url -> S3_URL.matcher(url).matches()
                                    || FILE_URL.matcher(url).matches()),
            null,
            "`s3://bucket/prefix`, or `file:///path` for a directory that all brokers share. The same on every broker, and used by no other cluster.");
    private static final Setting<String> ENDPOINT = TABLE.add(
            "remote.storage.s3.endpoint",
            text().where("a URL such as https://storage.example.com:9000", HTTP_URL.asMatchPredicate()),
            null,
            "The URL of a store other than Amazon's. Requests then name the bucket in their path.");
    private static final Setting<String> REGION = TABLE.add(
            "remote.storage.s3.region",
            text(),
            null,
            "The bucket's region. By default `us-east-1` with an endpoint, and otherwise what the AWS SDK finds.");
    private static final Setting<String> KEY_ID = TABLE.add(
            "remote.storage.s3.access.key.id",
            text(),
            null,
            "Without it, the AWS SDK's usual credentials: the environment, a profile, or the pod's or the machine's role.");
    private static final Setting<String> SECRET_KEY =
            TABLE.add("remote.storage.s3.secret.access.key", password(), null, "That key's secret.");
    private static final Setting<Long> CACHE_BYTES = TABLE.add(
            "remote.storage.cache.bytes",
            longFrom(8 << 20),
            null,
            "The heap for what has been downloaded. By default an eighth of the heap, up to 1 GiB.");
    public static final Setting<Integer> UPLOAD_THREADS = TABLE.add(
            "remote.log.manager.copier.thread.pool.size",
            intBetween(1, 10_000),
            "10",
            "How many uploads run at a time.");
    public static final Setting<Integer> DOWNLOAD_THREADS =
            TABLE.add("remote.log.reader.threads", intBetween(1, 10_000), "32", "How many downloads run at a time.");

    private RemoteSettings() {}

    /** A file from Kafka has the switch without the URL, and still starts. */
    public static boolean isOn(BrokerConfig config) {
        return config.get(ENABLE) && config.find(URL).isPresent();
    }

    public static Optional<Path> directory(BrokerConfig config) {
        return matching(FILE_URL, config).map(url -> Path.of(url.group(1)).normalize());
    }

    public static Optional<S3Location> s3(BrokerConfig config) {
        return matching(S3_URL, config)
                .map(url -> new S3Location(
                        url.group(1),
                        (url.group(2) + "/").replaceAll("/+", "/").substring(1),
                        config.find(ENDPOINT).map(URI::create),
                        config.find(REGION),
                        config.find(KEY_ID)
                                .map(id -> new S3Location.AccessKey(
                                        id, config.find(SECRET_KEY).orElseThrow()))));
    }

    public static long cacheBytes(BrokerConfig config) {
        return config.find(CACHE_BYTES)
                .orElseGet(() -> Math.min(Runtime.getRuntime().maxMemory() / 8, 1L << 30));
    }

    /** The line to log if only one of the two settings that turn it on is there. */
    public static Optional<String> warning(BrokerConfig config) {
        if (config.get(ENABLE) == config.find(URL).isPresent()) return Optional.empty();
        return Optional.of("Tiered storage is off until "
                + (config.get(ENABLE) ? URL.name() + " is set." : ENABLE.name() + " is true."));
    }

    static void checkTogether(BrokerConfig config) {
        if (config.find(KEY_ID).isPresent() != config.find(SECRET_KEY).isPresent()) {
            throw new InvalidSetting("Set both " + KEY_ID.name() + " and " + SECRET_KEY.name() + ", or neither.");
        }
        if (config.find(CACHE_BYTES)
                .filter(bytes -> bytes > Runtime.getRuntime().maxMemory() / 2)
                .isPresent()) {
            throw new InvalidSetting(CACHE_BYTES.name() + " is more than half of the heap. Lower it, or raise -Xmx.");
        }
        directory(config)
                .filter(directory -> config.logDirs().stream().anyMatch(directory::startsWith))
                .ifPresent(directory -> {
                    throw new InvalidSetting(URL.name()
                            + " is inside log.dirs, and would be lost with that disk. Choose another directory.");
                });
    }

    private static Optional<Matcher> matching(Pattern pattern, BrokerConfig config) {
        return config.find(URL)
                .filter(url -> config.get(ENABLE))
                .map(pattern::matcher)
                .filter(Matcher::matches);
    }
}
