package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.get;

import io.millrace.compat.harness.Cluster;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.common.config.ConfigResource;

/** The values that a broker's settings have when nothing sets them, as its DescribeConfigs tells. */
final class Defaults {
    private Defaults() {}

    /** A setting without a default has "None". */
    static Map<String, String> of(Cluster cluster) {
        var broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
        var described = cluster.clients()
                .admin()
                .describeConfigs(List.of(broker), new DescribeConfigsOptions().includeSynonyms(true));
        var defaults = new HashMap<String, String>();
        get(described.all()).get(broker).entries().forEach(entry -> defaults.put(entry.name(), defaultOf(entry)));
        return defaults;
    }

    /** The synonyms show the default even of a setting that the harness has set. */
    private static String defaultOf(ConfigEntry entry) {
        return entry.synonyms().stream()
                .filter(synonym -> synonym.source() == ConfigSource.DEFAULT_CONFIG)
                .map(synonym -> synonym.value())
                .filter(Objects::nonNull)
                .findFirst()
                .orElse("None");
    }
}
