package io.millrace.server.config.view;

import static io.millrace.server.config.BrokerSettings.CONSUMER_ASSIGNMENT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_ASSIGNORS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_HEARTBEAT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MAX_ASSIGNMENT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MAX_HEARTBEAT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MAX_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MAX_SIZE;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MIGRATION_POLICY;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MIN_ASSIGNMENT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MIN_HEARTBEAT_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_MIN_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.CONSUMER_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.GROUP_INITIAL_REBALANCE_DELAY_MS;
import static io.millrace.server.config.BrokerSettings.GROUP_MAX_COUNT;
import static io.millrace.server.config.BrokerSettings.GROUP_MAX_METADATA_BYTES;
import static io.millrace.server.config.BrokerSettings.GROUP_MAX_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.GROUP_MAX_SIZE;
import static io.millrace.server.config.BrokerSettings.GROUP_MIN_SESSION_TIMEOUT_MS;
import static io.millrace.server.config.BrokerSettings.OFFSETS_RETENTION_CHECK_INTERVAL_MS;
import static io.millrace.server.config.BrokerSettings.OFFSETS_RETENTION_MINUTES;
import static io.millrace.server.config.BrokerSettings.OFFSET_METADATA_MAX_BYTES;

import io.millrace.coordinator.group.assignor.StickyTaskAssignment;
import io.millrace.coordinator.group.model.ConsumerSettings;
import io.millrace.coordinator.group.model.ConsumerSettings.MigrationPolicy;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.ShareSettings;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.StreamsGroupSettings;
import io.millrace.server.config.def.ConfigSynonym;
import io.millrace.server.config.def.ConfigSynonym.Source;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingSuggestions;
import io.millrace.server.config.def.SettingView;
import io.millrace.server.config.def.ValidValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The broker's settings for groups, and the few that one group can have its own value of. */
public final class GroupConfig {
    /** A group's own setting has the broker's name without {@code group.}, and the bounds that the broker sets it. */
    private record Overridable(Setting<?> own, Setting<?> fallback) {
        static <T> Overridable of(Setting<T> fallback, ValidValues<T> valid) {
            String name = fallback.name().substring("group.".length());
            return new Overridable(new Setting<>(name, valid, fallback.defaultText(), fallback.doc()), fallback);
        }
    }

    private final BrokerConfig config;
    private final List<Overridable> overridables;

    public GroupConfig(BrokerConfig config) {
        this.config = config;
        List<Overridable> ofMembers = List.of(
                overridable(
                        CONSUMER_ASSIGNMENT_INTERVAL_MS,
                        CONSUMER_MIN_ASSIGNMENT_INTERVAL_MS,
                        CONSUMER_MAX_ASSIGNMENT_INTERVAL_MS),
                overridable(
                        CONSUMER_HEARTBEAT_INTERVAL_MS,
                        CONSUMER_MIN_HEARTBEAT_INTERVAL_MS,
                        CONSUMER_MAX_HEARTBEAT_INTERVAL_MS),
                overridable(
                        CONSUMER_SESSION_TIMEOUT_MS, CONSUMER_MIN_SESSION_TIMEOUT_MS, CONSUMER_MAX_SESSION_TIMEOUT_MS),
                overridable(
                        StreamsGroupSettings.ASSIGNMENT_INTERVAL_MS,
                        StreamsGroupSettings.MIN_ASSIGNMENT_INTERVAL_MS,
                        StreamsGroupSettings.MAX_ASSIGNMENT_INTERVAL_MS),
                new Overridable(
                        new Setting<>(
                                "streams.assignor.name",
                                ValidValues.oneOf(StickyTaskAssignment.NAME),
                                StickyTaskAssignment.NAME,
                                "The assignor of a Streams group's tasks."),
                        StreamsGroupSettings.ASSIGNORS),
                overridable(
                        StreamsGroupSettings.HEARTBEAT_INTERVAL_MS,
                        StreamsGroupSettings.MIN_HEARTBEAT_INTERVAL_MS,
                        StreamsGroupSettings.MAX_HEARTBEAT_INTERVAL_MS),
                overridable(StreamsGroupSettings.INITIAL_REBALANCE_DELAY_MS),
                overridable(StreamsGroupSettings.STANDBY_REPLICAS, StreamsGroupSettings.MAX_STANDBY_REPLICAS),
                overridable(StreamsGroupSettings.RACK_AWARE_TAGS),
                overridable(
                        StreamsGroupSettings.SESSION_TIMEOUT_MS,
                        StreamsGroupSettings.MIN_SESSION_TIMEOUT_MS,
                        StreamsGroupSettings.MAX_SESSION_TIMEOUT_MS));
        this.overridables = Stream.of(
                        ofMembers.stream(),
                        QueueSettings.BOUNDED.stream()
                                .map(bounded -> overridable(bounded.fallback(), bounded.min(), bounded.max())),
                        QueueSettings.GROUP_ONLY.stream().map(setting -> new Overridable(setting, setting)))
                .flatMap(Function.identity())
                .sorted(Comparator.comparing(setting -> setting.own().name()))
                .toList();
    }

    private static <T> Overridable overridable(Setting<T> fallback) {
        return Overridable.of(fallback, fallback.validValues());
    }

    private Overridable overridable(Setting<Integer> fallback, Setting<Integer> max) {
        ValidValues<Integer> range = ValidValues.intBetween(0, config.get(max));
        return Overridable.of(
                fallback,
                range.where(range.expectation() + ", as the broker's " + max.name() + " allows", any -> true));
    }

    private Overridable overridable(Setting<Integer> fallback, Setting<Integer> min, Setting<Integer> max) {
        ValidValues<Integer> range = ValidValues.intBetween(config.get(min), config.get(max));
        ValidValues<Integer> explained = range.where(
                range.expectation() + ", as the broker's " + min.name() + " and " + max.name() + " allow", any -> true);
        return Overridable.of(fallback, explained);
    }

    public GroupSettings settings() {
        return new GroupSettings(
                config.get(GROUP_MAX_COUNT),
                config.get(GROUP_MAX_METADATA_BYTES),
                new Limits(config).groupMemoryBytes(),
                new GroupSettings.Classic(
                        config.get(GROUP_MIN_SESSION_TIMEOUT_MS),
                        config.get(GROUP_MAX_SESSION_TIMEOUT_MS),
                        config.get(GROUP_INITIAL_REBALANCE_DELAY_MS),
                        config.get(GROUP_MAX_SIZE)),
                new ConsumerSettings(
                        config.get(CONSUMER_SESSION_TIMEOUT_MS),
                        config.get(CONSUMER_HEARTBEAT_INTERVAL_MS),
                        config.get(CONSUMER_ASSIGNMENT_INTERVAL_MS),
                        config.get(CONSUMER_MAX_SIZE),
                        config.get(CONSUMER_ASSIGNORS),
                        MigrationPolicy.valueOf(
                                config.get(CONSUMER_MIGRATION_POLICY).toUpperCase(Locale.ROOT))),
                QueueSettings.ofMembers(config),
                StreamsGroupSettings.of(config),
                new GroupSettings.Offsets(
                        config.get(OFFSET_METADATA_MAX_BYTES),
                        Duration.ofMinutes(config.get(OFFSETS_RETENTION_MINUTES)),
                        Duration.ofMillis(config.get(OFFSETS_RETENTION_CHECK_INTERVAL_MS))));
    }

    /** Throws {@link InvalidSetting} if a group cannot have a setting of this name. */
    public Setting<?> ownSetting(String name) {
        List<Setting<?>> all =
                overridables.stream().<Setting<?>>map(Overridable::own).toList();
        return all.stream()
                .filter(setting -> setting.name().equals(name))
                .findFirst()
                .orElseThrow(() -> unknown(name, all.stream().map(Setting::name).toList()));
    }

    private static InvalidSetting unknown(String name, List<String> known) {
        return new InvalidSetting("Unknown group config name: " + name + ". "
                + SettingSuggestions.nearest(name, known)
                        .map(meant -> "Did you mean " + meant + "?")
                        .orElse("A group can set " + String.join(", ", known) + "."));
    }

    /** Throws {@link InvalidSetting} if one of the broker's assignment intervals is one that no group could ask for. */
    public void checkAssignmentInterval() {
        for (Overridable setting : overridables) {
            if (!setting.own().name().endsWith(".assignment.interval.ms")) continue;
            ValidValues<?> range = setting.own().validValues();
            String text = config.get(setting.fallback()).toString();
            if (range.parse(text).isEmpty())
                throw setting.fallback().invalid(text, "It must be " + range.expectation() + ".");
        }
    }

    /** Throws {@link InvalidSetting} if a group with these settings of its own would lose its members. */
    public void checkConsistent(Map<String, String> overrides) {
        ConsumerSettings consumer = settings().consumer().overriddenBy(overrides);
        checkHeartbeat("consumer", consumer.heartbeatIntervalMs(), consumer.sessionTimeoutMs());
        StreamsSettings streams = settings().streams().overriddenBy(overrides);
        checkHeartbeat("streams", streams.heartbeatIntervalMs(), streams.sessionTimeoutMs());
        ShareSettings share = settings().share().overriddenBy(overrides);
        checkHeartbeat("share", share.heartbeatIntervalMs(), share.sessionTimeoutMs());
    }

    private static void checkHeartbeat(String type, int intervalMs, int sessionTimeoutMs) {
        if (intervalMs >= sessionTimeoutMs) {
            throw new InvalidSetting(type + ".heartbeat.interval.ms (" + intervalMs + ") must be less than " + type
                    + ".session.timeout.ms (" + sessionTimeoutMs + ").");
        }
    }

    /** Every setting of a group, sorted by name. */
    public List<SettingView> describe(Map<String, String> overrides, MetadataImage image) {
        var broker = new BrokerLayers(config, image);
        List<SettingView> views = new ArrayList<>();
        for (Overridable setting : overridables) {
            List<ConfigSynonym> origins = new ArrayList<>(broker.origins(setting.fallback()));
            String own = overrides.get(setting.own().name());
            if (own != null) {
                origins.add(0, new ConfigSynonym(setting.own().name(), own, Source.GROUP));
            }
            views.add(new SettingView(
                    setting.own(), origins.get(0).text(), origins.get(0).source(), false, origins));
        }
        return views;
    }
}
