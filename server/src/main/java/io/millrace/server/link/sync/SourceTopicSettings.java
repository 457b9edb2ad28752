package io.millrace.server.link.sync;

import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.server.common.Futures;
import io.millrace.server.config.TopicSettings;
import io.millrace.server.config.def.ConfigSynonym;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.link.source.SourceCluster;
import io.millrace.server.link.source.SourceException;
import io.millrace.server.link.source.SourceTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResult;
import org.apache.kafka.common.protocol.Errors;

/** The settings that a copy takes from its source: those in force there, wherever they were set. */
public final class SourceTopicSettings {
    private static final int TOPICS_PER_REQUEST = 200;
    private static final byte TOPIC_RESOURCE = 2;

    /** Before Kafka 3.6, one limit in both directions. */
    private static final String TIMESTAMP_DIFFERENCE = "message.timestamp.difference.max.ms";

    private final Map<String, Map<String, String>> byTopic = new TreeMap<>();
    private final List<LinkFinding> findings = new ArrayList<>();
    private final Set<String> dropped = new TreeSet<>();

    private SourceTopicSettings() {}

    public static CompletableFuture<SourceTopicSettings> read(SourceCluster source, List<SourceTopic> topics) {
        var settings = new SourceTopicSettings();
        return Futures.inChunks(
                        topics,
                        TOPICS_PER_REQUEST,
                        some -> source.sendToAny(request(some), DescribeConfigsResponseData.class)
                                .thenAccept(reply -> reply.results().forEach(settings::add)))
                .thenApply(done -> settings);
    }

    /** For a source's settings, or its copy's. */
    public static boolean compacts(Map<String, String> settings) {
        return settings.getOrDefault(TopicSettings.CLEANUP_POLICY.name(), "").contains("compact");
    }

    /** Empty if they could not be read. */
    public Optional<Map<String, String>> of(String topic) {
        return Optional.ofNullable(byTopic.get(topic));
    }

    public List<LinkFinding> findings() {
        if (dropped.isEmpty()) return findings;
        var note = LinkFinding.note("These topic settings are not copied, since Millrace lacks them or keeps its own: "
                + String.join(", ", dropped) + ".");
        return Stream.concat(findings.stream(), Stream.of(note)).toList();
    }

    private static DescribeConfigsRequestData request(List<SourceTopic> topics) {
        return new DescribeConfigsRequestData()
                .setResources(topics.stream()
                        .map(topic -> new DescribeConfigsResource()
                                .setResourceType(TOPIC_RESOURCE)
                                .setResourceName(topic.name())
                                .setConfigurationKeys(null))
                        .toList());
    }

    private void add(DescribeConfigsResult result) {
        String topic = result.resourceName();
        if (result.errorCode() != Errors.NONE.code()) {
            findings.add(LinkFinding.problem(
                    topic,
                    SourceException.describe(
                            Errors.forCode(result.errorCode()),
                            "give the settings of " + topic,
                            "DescribeConfigs on the topic")));
            return;
        }
        Map<String, String> settings = new TreeMap<>();
        for (DescribeConfigsResourceResult entry : result.configs()) {
            String name = entry.name();
            if (entry.value() == null) continue;
            if (name.equals(TIMESTAMP_DIFFERENCE)) {
                narrow(settings, TopicSettings.TIMESTAMP_BEFORE_MAX_MS.name(), entry.value());
                narrow(settings, TopicSettings.TIMESTAMP_AFTER_MAX_MS.name(), entry.value());
            } else if (TopicSettings.followsSource(name)) {
                add(topic, name, entry.value(), settings);
            } else if (TopicSettings.named(name).isEmpty()
                    || entry.configSource() != ConfigSynonym.Source.DEFAULT.id()) {
                dropped.add(name);
            }
        }
        byTopic.put(topic, settings);
    }

    private void add(String topic, String name, String value, Map<String, String> settings) {
        try {
            String text = TopicSettings.named(name).orElseThrow().setting().canonical(value);
            if (name.matches("message\\.timestamp\\.\\w+\\.max\\.ms")) narrow(settings, name, text);
            else settings.put(name, text);
        } catch (InvalidSetting refused) {
            findings.add(LinkFinding.note(
                    topic, topic + " takes Millrace's default for one setting. " + refused.getMessage()));
        }
    }

    /** Kafka 3.6 to 3.9 have the old setting and the new ones, of which the one that is set applies. */
    private static void narrow(Map<String, String> settings, String name, String limit) {
        settings.merge(name, limit, (one, other) -> Long.parseLong(one) < Long.parseLong(other) ? one : other);
    }
}
