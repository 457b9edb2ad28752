package io.millrace.server.config;

import static io.millrace.server.config.TopicSettings.MAX_COMPACTION_LAG_MS;
import static io.millrace.server.config.TopicSettings.MIN_COMPACTION_LAG_MS;
import static io.millrace.server.config.TopicSettings.MIN_INSYNC_REPLICAS;
import static java.util.Objects.requireNonNull;

import io.millrace.server.config.TopicSetting.Synonym;
import io.millrace.server.config.def.ConfigSynonym;
import io.millrace.server.config.def.ConfigSynonym.Source;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.SettingView;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The settings in force for one topic: its own, over the broker's. */
public record TopicConfig(BrokerLayers broker, Map<String, String> overrides, int replicaCount) {

    public <T> T get(TopicSetting<T> setting) {
        return setting.setting().parse(requireNonNull(view(setting).text()));
    }

    /** Whether the topic or the broker gives it a value, even the default one. */
    public boolean isSet(TopicSetting<?> setting) {
        return view(setting).source() != Source.DEFAULT;
    }

    /** Every topic setting, sorted by name. */
    public List<SettingView> describe() {
        return TopicSettings.all().stream().map(this::view).toList();
    }

    /** Throws {@link InvalidSetting} if settings that are each valid contradict one another. */
    public void checkConsistent() {
        if (get(MIN_COMPACTION_LAG_MS) > get(MAX_COMPACTION_LAG_MS)) {
            throw new InvalidSetting("min.compaction.lag.ms (" + get(MIN_COMPACTION_LAG_MS)
                    + ") must not be more than max.compaction.lag.ms (" + get(MAX_COMPACTION_LAG_MS) + ").");
        }
    }

    private SettingView view(TopicSetting<?> setting) {
        List<ConfigSynonym> origins = new ArrayList<>();
        String text = overrides.get(setting.name());
        Source source = text == null ? Source.DEFAULT : Source.TOPIC;
        if (text != null) {
            origins.add(new ConfigSynonym(setting.name(), text, source));
        }
        for (Synonym synonym : setting.synonyms()) {
            for (ConfigSynonym origin : broker.origins(synonym.setting())) {
                if (origin.source() == Source.DEFAULT) {
                    if (synonym.dynamic()) {
                        origins.add(new ConfigSynonym(origin.name(), defaultText(setting), Source.DEFAULT));
                    }
                    continue;
                }
                origins.add(origin);
                if (text == null) {
                    text = synonym.inTopicUnits(origin.text());
                    source = origin.source();
                }
            }
        }
        if (text == null) text = defaultText(setting);
        // A dead letter is its job and some headers, so the largest job must still fit.
        if (source != Source.TOPIC
                && setting.equals(TopicSettings.MAX_MESSAGE_BYTES)
                && get(TopicSettings.TAKES_DEAD_LETTERS)) {
            text = Integer.toString(TopicSettings.withRoomForDeadLetters(Integer.parseInt(text.strip())));
        }
        return new SettingView(setting.setting(), text, source, false, origins);
    }

    private String defaultText(TopicSetting<?> setting) {
        // With three replicas, two copies of every acknowledged record cost no availability that one failure can take.
        return replicaCount >= 3 && setting.equals(MIN_INSYNC_REPLICAS)
                ? "2"
                : requireNonNull(setting.setting().defaultText());
    }
}
