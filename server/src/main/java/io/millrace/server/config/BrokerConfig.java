package io.millrace.server.config;

import static io.millrace.server.config.BrokerSettings.BROKER_ID;
import static io.millrace.server.config.BrokerSettings.CONSUMER_HEARTBEAT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.DEFAULT_REPLICATION_FACTOR;
import static io.millrace.server.config.BrokerSettings.ETCD_ENDPOINTS;
import static io.millrace.server.config.BrokerSettings.GROUP_MAX_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.GROUP_MIN_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.LOG_DIR;
import static io.millrace.server.config.BrokerSettings.LOG_DIRS;
import static io.millrace.server.config.BrokerSettings.NETWORK_THREADS;
import static io.millrace.server.config.BrokerSettings.NODE_ID;
import static io.millrace.server.config.BrokerSettings.RACK;
import static io.millrace.server.config.BrokerSettings.REPLICA_FETCH_WAIT_MAX_MS;
import static io.millrace.server.config.BrokerSettings.REPLICA_LAG_TIME_MAX_MS;
import static io.millrace.server.config.BrokerSettings.REPLICA_SELECTOR;

import io.millrace.coordinator.store.etcd.EtcdSettings;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.ListenerPrefix;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingErrors;
import io.millrace.server.config.def.SettingSuggestions;
import io.millrace.server.config.def.SettingValues;
import io.millrace.server.config.def.StartupException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a broker was started with, checked as a whole. Immutable. Each read parses, so keep what a hot path needs. */
public final class BrokerConfig {
    /** What a listener shows of itself, as opposed to what it asks of others. */
    private static final Pattern OWN_CREDENTIALS = Pattern.compile("ssl\\.key(store)?\\..+|sasl\\.jaas\\.config");

    private final SettingValues given;
    private final SettingValues values;
    private final Supplier<Listeners> listeners;
    private final Supplier<Optional<EtcdSettings>> etcd;
    private final GivenSettings sorted;

    private BrokerConfig(GivenSettings sorted, SettingErrors errors) {
        this.sorted = sorted;
        this.given = sorted.applied();
        this.values = new SettingValues(withComputedDefaults(given.texts()), given.refused());
        this.listeners = errors.attempt(() -> Listeners.of(values, sorted.controllerListeners()));
        this.etcd = errors.attempt(() -> EtcdAccess.of(values));
    }

    private BrokerConfig(BrokerConfig base, Map<String, String> texts) {
        this.sorted = base.sorted;
        this.given = new SettingValues(texts, base.given.refused());
        this.values = new SettingValues(withComputedDefaults(texts), given.refused());
        this.listeners = base.listeners;
        this.etcd = base.etcd;
    }

    /** Throws {@link StartupException}, with a reason for each fault, if a broker must not start with these settings. */
    public static BrokerConfig of(Map<String, String> settings) {
        var errors = new SettingErrors();
        BrokerConfig config = collecting(errors, settings, System.getenv());
        errors.throwIfAny();
        return config;
    }

    /**
     * Leaves the faults in {@code errors}. If there are any, the result is only for further checks: reading a bad setting
     * throws its error again.
     *
     * @param environment for the config providers
     */
    public static BrokerConfig collecting(
            SettingErrors errors, Map<String, String> settings, Map<String, String> environment) {
        var config = new BrokerConfig(new GivenSettings(settings, environment, errors), errors);
        config.checkTogether(errors);
        return config;
    }

    /** The value in force of a setting that has a default, be it fixed or worked out. */
    public <T> T get(Setting<T> setting) {
        return values.get(setting);
    }

    /** The value of a setting that has no default. */
    public <T> Optional<T> find(Setting<T> setting) {
        return values.find(setting);
    }

    /** The listener's own value of a setting that has a default, or else the broker's. */
    public <T> T get(String listenerName, Setting<T> setting) {
        return get(inForceOn(listenerName, setting));
    }

    /** The listener's own value of a setting that has no default, or else the broker's. */
    public <T> Optional<T> find(String listenerName, Setting<T> setting) {
        return find(inForceOn(listenerName, setting));
    }

    /** The setting under the name that counts for this listener, which is the one to name in an error message. */
    public <T> Setting<T> inForceOn(String listenerName, Setting<T> setting) {
        Setting<T> own = setting.ofListener(listenerName);
        return given(own.name()).isPresent() ? own : setting;
    }

    public int nodeId() {
        return get(NODE_ID);
    }

    public List<Listener> listeners() {
        return listeners.get().all();
    }

    /** Empty if HTTP is turned off. */
    public Optional<HttpListener> httpListener() {
        return HttpListener.of(this);
    }

    public String interBrokerListenerName() {
        return interBrokerListener().name();
    }

    public Listener interBrokerListener() {
        return listeners.get().interBroker();
    }

    /** Of a Kafka listener, or of {@link HttpListener#NAME}. */
    public ClientCertificates clientCertificates(String listenerName) {
        return listeners().stream()
                .filter(listener -> listener.name().equals(listenerName))
                .findFirst()
                .map(listener -> ClientCertificates.of(this, listener))
                .orElseGet(() -> HttpLogin.of(this).certificates());
    }

    public Optional<String> rack() {
        return find(RACK);
    }

    /** Absolute. */
    public List<Path> logDirs() {
        return find(LOG_DIRS).orElseGet(() -> get(LOG_DIR)).stream()
                .map(dir -> Path.of(dir).toAbsolutePath().normalize())
                .toList();
    }

    /** Whether the broker joins a cluster through etcd, as opposed to keeping its own metadata. */
    public boolean clustered() {
        return find(ETCD_ENDPOINTS).isPresent();
    }

    /** Present when {@link #clustered}. */
    public Optional<EtcdSettings> etcd() {
        return etcd.get();
    }

    public boolean followerFetching() {
        return !get(REPLICA_SELECTOR).isEmpty();
    }

    /** The one line that names whatever was given and has no effect. */
    public Optional<String> warning() {
        List<String> ignored = new ArrayList<>();
        for (String name : sorted.ignored().keySet()) {
            ignored.add(name
                    + ForeignSettings.ofTopicSetting(name)
                            .map(meant -> " (a topic's name for " + meant + ")")
                            .orElse(""));
        }
        given.texts().keySet().stream().filter(this::isForNoListener).forEach(ignored::add);
        sorted.controllerListeners().forEach(name -> ignored.add("the " + name + " listener"));
        return ignored.isEmpty()
                ? Optional.empty()
                : Optional.of("Ignoring what does not apply to Millrace: " + String.join(", ", ignored) + ".");
    }

    /** With dynamic values, each of them valid. They are taken literally, and none bears on the listeners or etcd. */
    BrokerConfig overriddenBy(Map<String, String> dynamic) {
        Map<String, String> merged = new HashMap<>(given.texts());
        merged.putAll(dynamic);
        return new BrokerConfig(this, merged);
    }

    /** What the operator gave under {@code listener.name.}. */
    Stream<Setting<?>> listenersOwnSettings() {
        return given.texts().keySet().stream()
                .filter(name -> ListenerPrefix.of(name).isPresent())
                .flatMap(name -> SettingCatalog.named(name).stream());
    }

    /** The text that the operator gave for a setting. */
    public Optional<String> given(String name) {
        return given.text(name);
    }

    /** The text that the operator gave for a setting that only Kafka has, or else the empty one. */
    String ignoredText(String name) {
        return sorted.ignored().getOrDefault(name, "");
    }

    /** The text in force where the operator gave none. */
    Optional<String> defaultText(Setting<?> setting) {
        String computed =
                given(setting.name()).isPresent() ? null : values.texts().get(setting.name());
        return Optional.ofNullable(computed == null ? setting.defaultText() : computed);
    }

    private static Map<String, String> withComputedDefaults(Map<String, String> given) {
        Map<String, String> texts = new HashMap<>(given);
        String brokerId = given.getOrDefault(BROKER_ID.name(), "-1");
        if (!brokerId.equals("-1")) texts.putIfAbsent(NODE_ID.name(), brokerId);
        texts.putIfAbsent(
                BROKER_ID.name(), new SettingValues(texts).get(NODE_ID).toString());
        texts.putIfAbsent(
                NETWORK_THREADS.name(), Integer.toString(Runtime.getRuntime().availableProcessors()));
        texts.putIfAbsent(DEFAULT_REPLICATION_FACTOR.name(), given.containsKey(ETCD_ENDPOINTS.name()) ? "3" : "1");
        return Map.copyOf(texts);
    }

    private void checkTogether(SettingErrors errors) {
        given.texts().keySet().forEach(name -> errors.check(() -> checkListenerKnown(name)));
        errors.check(this::checkOneId);
        errors.check(() -> AclSettings.checkEnforced(this));
        errors.check(() -> ClientCertificates.checkEnforced(this));
        errors.check(() -> checkAtMost(
                GROUP_MIN_SESSION_TIMEOUT_MS, get(GROUP_MAX_SESSION_TIMEOUT_MS), GROUP_MAX_SESSION_TIMEOUT_MS.name()));
        errors.check(() -> checkAtMost(
                CONSUMER_HEARTBEAT_INTERVAL_MS,
                get(CONSUMER_SESSION_TIMEOUT_MS) - 1,
                "just under " + CONSUMER_SESSION_TIMEOUT_MS.name()));
        errors.check(() -> checkAtMost(
                StreamsGroupSettings.HEARTBEAT_INTERVAL_MS,
                get(StreamsGroupSettings.SESSION_TIMEOUT_MS) - 1,
                "just under " + StreamsGroupSettings.SESSION_TIMEOUT_MS.name()));
        errors.check(() -> checkAtMost(
                StreamsGroupSettings.STANDBY_REPLICAS,
                get(StreamsGroupSettings.MAX_STANDBY_REPLICAS),
                StreamsGroupSettings.MAX_STANDBY_REPLICAS.name()));
        errors.check(() ->
                checkAtMost(REPLICA_FETCH_WAIT_MAX_MS, get(REPLICA_LAG_TIME_MAX_MS), REPLICA_LAG_TIME_MAX_MS.name()));
        errors.check(() -> checkApart(logDirs()));
        errors.check(() -> RemoteSettings.checkTogether(this));
        errors.check(() -> new BrokerLayers(this, Map.of(), Map.of()).checkConsistent());
    }

    private void checkOneId() {
        if (get(BROKER_ID) != -1 && get(BROKER_ID) != nodeId()) {
            throw new InvalidSetting("node.id and broker.id differ. They are one setting: keep node.id only.");
        }
    }

    /** The settings of a listener that is gone do no harm, but a typo in the name would leave one unprotected. */
    private void checkListenerKnown(String settingName) {
        if (!isForNoListener(settingName)) return;
        ListenerPrefix prefix = ListenerPrefix.of(settingName).orElseThrow();
        List<String> names = listeners().stream().map(Listener::name).toList();
        boolean asksForCertificates = prefix.rest().equals(TlsSettings.CLIENT_AUTH.name())
                && !given(settingName).equals(Optional.of("none"));
        boolean isTypo = names.stream().anyMatch(name -> SettingSuggestions.isOneSlipFrom(prefix.listenerName(), name));
        if (asksForCertificates
                || (isTypo && !OWN_CREDENTIALS.matcher(prefix.bareName()).matches())) {
            throw new InvalidSetting(settingName + " is for a listener " + prefix.listenerName()
                    + ", but listeners has only " + String.join(", ", names) + "."
                    + (prefix.listenerName().contains(".") ? " In a variable, write _ as __ and - as ___." : ""));
        }
    }

    private boolean isForNoListener(String settingName) {
        return ListenerPrefix.of(settingName)
                .map(ListenerPrefix::listenerName)
                .filter(name -> !listeners.get().mappedNames().contains(name) && !name.equals(HttpListener.NAME))
                .isPresent();
    }

    private static void checkApart(List<Path> directories) {
        for (Path directory : directories) {
            if (directories.stream()
                            .filter(other -> other.startsWith(directory))
                            .count()
                    == 1) continue;
            throw new InvalidSetting(
                    "log.dirs names " + directory + " twice, or a directory inside it. Give each disk one directory.");
        }
    }

    private void checkAtMost(Setting<Integer> setting, long limit, String limitName) {
        if (get(setting) > limit) {
            throw setting.invalid(
                    get(setting).toString(), "It must be at most " + limitName + ", which is " + limit + ".");
        }
    }
}
