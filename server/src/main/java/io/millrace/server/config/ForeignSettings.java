package io.millrace.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.ListenerPrefix;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingSuggestions;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Checks the settings that Millrace does not use. Most are ignored. A protection that it lacks is an error, and so is a
 * misspelling of a setting that would have had an effect.
 */
final class ForeignSettings {
    private static final Set<String> KAFKA_NAMES = kafkaNames();

    /** Protections that Millrace lacks, and what can only be meant to turn on an authorizer or client certificates. */
    private static final Pattern UNENFORCED = Pattern.compile("authorizer\\..+|ssl\\.client\\.auth.+"
            + "|ssl\\.(engine\\.factory\\.class|provider)|security\\.providers|principal\\.builder\\.class"
            + "|sasl\\.(login|client\\.callback\\.handler)\\.class|sasl\\.oauthbearer\\.assertion\\.(.+\\.)?file"
            + "|delegation\\.token\\.secret\\.key|.+\\.policy\\.class\\.name|client\\.quota\\.callback\\.class"
            + "|config\\.providers\\..+\\.param\\.allow.+");

    /** What Kafka uses when those are left out. */
    private static final Set<String> KAFKAS_DEFAULTS = Set.of(
            SaslSettings.KAFKA_SECURITY + "authenticator.DefaultKafkaPrincipalBuilder",
            SaslSettings.KAFKA_SECURITY + "authenticator.DefaultLogin",
            SaslSettings.KAFKA_SECURITY + "authenticator.SaslClientCallbackHandler",
            SaslSettings.KAFKA_SECURITY + "ssl.DefaultSslEngineFactory",
            "SunJSSE");

    /** Settings of clients and of Kafka's image that are spelt nearly like a broker's. */
    private static final Set<String> LOOKALIKES = Set.of("fetch.min.bytes", "fetch.max.wait.ms");

    /** In Kafka too, JAAS text counts only under a mechanism's name. */
    private static final Pattern WITHOUT_EFFECT = Pattern.compile("(listener\\.name\\.[^.]+\\.)?sasl\\.jaas\\.config");

    private static final Pattern SAFETY = Pattern.compile("(ssl|sasl|security|authorizer|principal|etcd)\\..+"
            + "|listener\\.name\\..+|super\\.users|allow\\.everyone\\..+");

    private ForeignSettings() {}

    /** Whether a setting is ignored whatever its value, even if Millrace has one of that name. */
    static boolean hasNoEffect(String name, List<String> controllerListeners) {
        return WITHOUT_EFFECT.matcher(name).matches()
                || controllerListeners.stream()
                        .anyMatch(listener ->
                                name.startsWith("listener.name." + listener.toLowerCase(Locale.ROOT) + "."));
    }

    /** Throws {@link InvalidSetting} unless the broker can safely run without this setting. */
    static void checkIgnorable(String name, String value) {
        String bare = ListenerPrefix.of(name).map(ListenerPrefix::bareName).orElse(name);
        if (value.isEmpty() || SettingCatalog.named(bare).isPresent()) return;
        boolean isKnown = isKafkas(bare)
                || LOOKALIKES.contains(bare)
                || TopicSettings.named(bare).isPresent();
        Optional<String> meant = isKnown ? Optional.empty() : meant(bare).filter(ForeignSettings::matters);
        if (meant.isPresent()) {
            throw new InvalidSetting("Unknown setting " + name + ". Did you mean "
                    + name.substring(0, name.length() - bare.length()) + meant.get() + "?");
        }
        if (UNENFORCED.matcher(bare).matches() && !KAFKAS_DEFAULTS.contains(value)) {
            throw new InvalidSetting(name + " is a security setting that Millrace does not enforce."
                    + " Remove it to run without that protection, on a network you trust.");
        }
    }

    /** The broker setting that {@code name} is probably a typo for. */
    static Optional<String> meant(String name) {
        List<String> names = Stream.concat(SettingCatalog.all().stream().map(Setting::name), KAFKA_NAMES.stream())
                .toList();
        return ofTopicSetting(name).or(() -> SettingSuggestions.nearest(name, names));
    }

    /** The broker setting that gives a default to the topic setting of this name. */
    static Optional<String> ofTopicSetting(String name) {
        return TopicSettings.named(name)
                .flatMap(setting -> setting.synonyms().stream().findFirst())
                .map(TopicSetting.Synonym::name);
    }

    static boolean isKafkas(String name) {
        return KAFKA_NAMES.contains(name);
    }

    /** Whether Millrace or Kafka has a broker setting of this name. */
    static boolean isBrokerSetting(String name) {
        return isKafkas(name)
                || SettingCatalog.named(name).isPresent()
                || name.startsWith("listener.name.")
                || name.startsWith("config.providers.");
    }

    /** Whether this setting, or the one that it is a typo for, is about security or about joining a cluster. */
    static boolean concernsSafety(String name, String value) {
        String meant = isBrokerSetting(name) ? name : meant(name).orElse(name);
        return !value.isBlank()
                && (SAFETY.matcher(meant).matches()
                        || UNENFORCED.matcher(meant).matches()
                        || (isKafkas(meant) && meant.contains("listener") && value.matches("(?is).*(SSL|SASL).*")));
    }

    private static boolean matters(String name) {
        return SettingCatalog.named(name).isPresent()
                || UNENFORCED.matcher(name).matches()
                || KafkaClusterDetector.SETTINGS.contains(name);
    }

    private static Set<String> kafkaNames() {
        try (InputStream names = requireNonNull(ForeignSettings.class.getResourceAsStream("kafka-settings.txt"))) {
            return new String(names.readAllBytes(), UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .collect(toUnmodifiableSet());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
