package io.millrace.server.api.config;

import static io.millrace.server.config.TopicSettings.CLEANUP_POLICY;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.server.api.ApiError;
import io.millrace.server.api.TopicNames;
import io.millrace.server.config.TopicConfig;
import io.millrace.server.config.TopicSetting;
import io.millrace.server.config.TopicSettings;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingSuggestions;
import io.millrace.server.config.def.SettingView;
import io.millrace.server.config.view.TierConfigs;
import io.millrace.server.config.view.TopicDefaults;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.protocol.Errors;

/** The settings of topics. */
public record TopicResources(TopicDefaults defaults) implements ConfigResources {
    public static Setting<?> setting(String name) {
        return TopicSettings.named(name)
                .orElseThrow(() -> new ApiError(
                        Errors.INVALID_CONFIG,
                        "Unknown topic config name: " + name + "."
                                + meant(name)
                                        .map(meant -> " Did you mean " + meant + "?")
                                        .orElse("")))
                .setting();
    }

    @Override
    public List<String> names(MetadataImage image) {
        return image.topics().stream().map(Topic::name).toList();
    }

    @Override
    public List<SettingView> describe(String name, MetadataImage image) {
        TopicNames.checkLegal(name);
        return defaults.resolve(image, topic(name, image)).describe();
    }

    @Override
    public Map<String, String> overrides(String name, MetadataImage image, MetadataUpdate update) {
        TopicNames.checkLegal(name);
        return TopicNames.existing(name, image, update).configs();
    }

    @Override
    public Setting<?> alterable(String name, String settingName) {
        return setting(settingName);
    }

    @Override
    public void check(String name, Map<String, String> overrides, MetadataImage image) {
        Topic topic = topic(name, image).withConfigs(overrides);
        InternalTopic.named(name)
                .ifPresent(internal -> checkInternal(internal, defaults.resolve(image, topic), overrides));
        defaults.resolve(image, topic).checkConsistent();
        TierConfigs.check(
                defaults.resolve(image, topic), image.tiers().of(topic.id()).isPresent(), defaults.config(), image);
        if (!TopicSettings.followingSource(overrides)
                .equals(TopicSettings.followingSource(topic(name, image).configs())))
            TopicNames.checkNotLinked(topic, image);
    }

    @Override
    public void put(String name, Map<String, String> overrides, MetadataImage image, MetadataUpdate update) {
        update.putTopic(topic(name, image).withConfigs(overrides));
    }

    private static void checkInternal(InternalTopic topic, TopicConfig config, Map<String, String> overrides) {
        if (topic.cleanupPolicy().equals(overrides.get(CLEANUP_POLICY.name()))
                && !config.get(TopicSettings.REMOTE_STORAGE)) return;
        throw new ApiError(
                Errors.INVALID_CONFIG,
                topic.topicName() + " holds the brokers' own state. It must keep cleanup.policy="
                        + topic.cleanupPolicy() + ", without remote storage.");
    }

    private static Topic topic(String name, MetadataImage image) {
        return image.topic(name).orElseThrow(() -> TopicNames.unknown(name));
    }

    private static Optional<String> meant(String name) {
        return TopicSettings.all().stream()
                .filter(setting -> setting.synonyms().stream()
                        .anyMatch(synonym -> synonym.name().equals(name)))
                .map(TopicSetting::name)
                .findFirst()
                .or(() -> SettingSuggestions.nearest(
                        name,
                        TopicSettings.all().stream().map(TopicSetting::name).toList()));
    }
}
