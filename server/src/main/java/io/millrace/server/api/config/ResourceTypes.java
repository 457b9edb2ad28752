package io.millrace.server.api.config;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.acl.ResourceType;
import io.millrace.server.api.ApiError;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.QueueSettings;
import io.millrace.server.config.view.GroupConfig;
import io.millrace.server.config.view.TopicDefaults;
import io.millrace.server.security.access.Access;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** The types of resource that the settings APIs name by number. */
public final class ResourceTypes {
    static final byte TOPIC = 2;
    static final byte BROKER = 4;
    static final byte BROKER_LOGGER = 8;
    static final byte CLIENT_METRICS = 16;
    static final byte GROUP = 32;
    static final List<Byte> ALL = List.of(GROUP, CLIENT_METRICS, BROKER_LOGGER, BROKER, TOPIC);

    private final Map<Byte, ConfigResources> served = new HashMap<>();
    private final BrokerResources brokers;

    /** Without {@code logLevels} there are no logger resources. */
    public ResourceTypes(
            BrokerConfig config, TopicDefaults defaults, DynamicConfig dynamic, Optional<LogLevels> logLevels) {
        brokers = new BrokerResources(config, dynamic);
        served.put(TOPIC, new TopicResources(defaults));
        served.put(BROKER, brokers);
        served.put(CLIENT_METRICS, new ClientMetricsResources());
        served.put(GROUP, new GroupResources(new GroupConfig(config)));
        logLevels.ifPresent(levels -> served.put(BROKER_LOGGER, new LoggerResources(config.nodeId(), levels)));
    }

    /** All settings but a topic's or a group's are the cluster's. */
    static Errors check(Access access, Operation operation, byte type, String name) {
        return switch (type) {
            case TOPIC -> access.check(operation, ResourceType.TOPIC, name);
            case GROUP -> access.check(operation, ResourceType.GROUP, name);
            default -> access.checkOnCluster(operation);
        };
    }

    /** Brokers write dead letters with their own rights, so whoever names the topic must be able to write there. */
    static Errors checkChange(
            Access access, byte type, String name, Stream<Map.Entry<String, Optional<String>>> settings) {
        Errors denial = check(access, Operation.ALTER_CONFIGS, type, name);
        if (denial != Errors.NONE || type != GROUP) return denial;
        return settings.filter(setting -> setting.getKey().equals(QueueSettings.DEAD_LETTER_TOPIC.name()))
                .flatMap(setting -> setting.getValue().map(String::strip).filter(topic -> !topic.isEmpty()).stream())
                .map(topic -> access.check(Operation.WRITE, ResourceType.TOPIC, topic))
                .filter(error -> error != Errors.NONE)
                .findFirst()
                .orElse(Errors.NONE);
    }

    BrokerResources brokers() {
        return brokers;
    }

    boolean serves(byte type) {
        return served.containsKey(type);
    }

    ConfigResources of(byte type) {
        ConfigResources resources = served.get(type);
        if (resources == null) {
            throw new ApiError(
                    Errors.INVALID_REQUEST,
                    type == BROKER_LOGGER
                            ? "This broker runs inside another program, whose logging sets the levels."
                            : "There is no resource type " + type + ".");
        }
        return resources;
    }
}
