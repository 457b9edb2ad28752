package io.millrace.server.config;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.server.config.TopicSetting.Synonym;
import io.millrace.server.config.def.ListenerPrefix;
import io.millrace.server.config.def.Setting;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Which broker settings can be changed while brokers run, and for whom. Each is either read afresh from the image with
 * {@link BrokerLayers}, or followed by a {@link Reconfigurable}.
 */
public final class DynamicSettings {
    /** The controller applies these to every partition, so one broker cannot have its own. */
    private static final List<TopicSetting<?>> CLUSTER_ONLY =
            List.of(TopicSettings.MIN_INSYNC_REPLICAS, TopicSettings.UNCLEAN_ELECTION);

    private static final Set<String> GENERAL = namesOf(
            BrokerSettings.CLEANER_BACKOFF_MS,
            BrokerSettings.CONSUMER_ASSIGNMENT_INTERVAL_MS,
            StreamsGroupSettings.ASSIGNMENT_INTERVAL_MS,
            BrokerSettings.NETWORK_THREADS,
            BrokerSettings.PRODUCER_ID_EXPIRATION_MS,
            BrokerSettings.REPLICA_FETCHERS,
            QueueSettings.ASSIGNMENT_INTERVAL_MS.fallback(),
            QueueSettings.DEAD_LETTER_AUTO_CREATE,
            QueueSettings.DEAD_LETTER_PREFIX,
            RemoteSettings.DOWNLOAD_THREADS,
            RemoteSettings.UPLOAD_THREADS,
            LimitSettings.CONNECTION_RATE,
            LimitSettings.MAX_CONNECTIONS,
            LimitSettings.MAX_CONNECTIONS_OVERRIDES,
            LimitSettings.MAX_CONNECTIONS_PER_IP);

    /** Only for one listener of one broker, since no broker can try another's files. */
    private static final Set<String> TLS = namesOf(
            TlsSettings.CIPHER_SUITES,
            TlsSettings.ENABLED_PROTOCOLS,
            TlsSettings.HOST_CHECK,
            TlsSettings.KEYSTORE_CHAIN,
            TlsSettings.KEYSTORE_KEY,
            TlsSettings.KEYSTORE_LOCATION,
            TlsSettings.KEYSTORE_PASSWORD,
            TlsSettings.KEYSTORE_TYPE,
            TlsSettings.KEY_PASSWORD,
            TlsSettings.TRUSTSTORE_CERTIFICATES,
            TlsSettings.TRUSTSTORE_LOCATION,
            TlsSettings.TRUSTSTORE_PASSWORD,
            TlsSettings.TRUSTSTORE_TYPE);

    private DynamicSettings() {}

    /** The setting of this name, if changing it in {@code scope} takes effect without a restart. */
    public static Optional<Setting<?>> named(String name, ConfigScope scope) {
        return SettingCatalog.named(name).filter(setting -> setting.name().equals(name) && isDynamic(setting, scope));
    }

    /** Why {@link #named} has no such setting, and what to do instead. */
    public static String whyNot(String name, ConfigScope scope) {
        Setting<?> setting = SettingCatalog.named(name).orElse(null);
        if (setting == null) {
            return ForeignSettings.isKafkas(withoutListener(name))
                    ? name + " does not apply to Millrace."
                    : "Unknown broker setting " + name + "."
                            + ForeignSettings.meant(name)
                                    .map(meant -> " Did you mean " + meant + "?")
                                    .orElse("");
        }
        if (!setting.name().equals(name)) return "Write " + name + " as " + setting.name() + ".";
        if (isDynamic(setting, ConfigScope.CLUSTER)) {
            return name + " cannot differ between brokers. Set it for all of them, with --entity-default.";
        }
        if (TLS.contains(name)) {
            return name + " changes for one listener of one broker. Set listener.name.LISTENER." + name + ".";
        }
        if (isDynamic(setting)) return name + " is each broker's own. Name the broker, with --entity-name.";
        String inMillis = name.replaceFirst("\\.(hours|minutes)$", ".ms");
        return name + " cannot be changed while the broker runs. "
                + (named(inMillis, scope).isPresent()
                        ? "Set " + inMillis + " instead."
                        : "Set it in the broker's file and restart.");
    }

    /** Whether a broker from before {@code Feature.DYNAMIC_SETTINGS} would ignore a stored value. */
    public static boolean needsFeature(String name) {
        return GENERAL.contains(withoutListener(name)) || isPerBroker(name);
    }

    public static boolean isTls(String name) {
        return ListenerPrefix.of(name)
                .filter(prefix -> TLS.contains(prefix.rest()))
                .isPresent();
    }

    /** Whether it is dynamic in any scope. */
    static boolean isDynamic(Setting<?> setting) {
        return isDynamic(setting, ConfigScope.CLUSTER) || isPerBroker(setting.name());
    }

    static boolean isDynamic(Setting<?> setting, ConfigScope scope) {
        boolean forAll = scope.equals(ConfigScope.CLUSTER);
        Synonym synonym = TopicSettings.brokerSynonym(setting.name()).orElse(null);
        if (synonym != null) {
            return synonym.dynamic()
                    && (forAll
                            || CLUSTER_ONLY.stream()
                                    .noneMatch(each -> each.synonyms().contains(synonym)));
        }
        return BalanceSettings.DYNAMIC.contains(setting)
                || GENERAL.contains(withoutListener(setting.name()))
                || (!forAll && isPerBroker(setting.name()));
    }

    private static boolean isPerBroker(String name) {
        return isTls(name) || name.equals(BrokerSettings.CORDONED_LOG_DIRS.name());
    }

    static String withoutListener(String name) {
        return ListenerPrefix.of(name).map(ListenerPrefix::rest).orElse(name);
    }

    static Set<String> namesOf(Setting<?>... settings) {
        return Stream.of(settings).map(Setting::name).collect(toUnmodifiableSet());
    }
}
