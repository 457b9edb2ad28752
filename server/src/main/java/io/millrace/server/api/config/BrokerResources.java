package io.millrace.server.api.config;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.record.ConfigScope;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.server.api.ApiError;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.BrokerLayers;
import io.millrace.server.config.ClientCertificates;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.config.DynamicSettings;
import io.millrace.server.config.HttpListener;
import io.millrace.server.config.HttpLogin;
import io.millrace.server.config.Listener;
import io.millrace.server.config.def.InvalidSetting;
import io.millrace.server.config.def.ListenerPrefix;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingView;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;

/** The settings of this broker, named by its node id, and the dynamic defaults of all brokers, named "". */
record BrokerResources(BrokerConfig config, DynamicConfig dynamic) implements ConfigResources {
    @Override
    public List<String> names(MetadataImage image) {
        return nodeIds(image);
    }

    @Override
    public List<SettingView> describe(String name, MetadataImage image) {
        var layers = new BrokerLayers(config, image);
        return scope(name).equals(ConfigScope.CLUSTER) ? layers.describeClusterDefaults() : layers.describe();
    }

    @Override
    public Map<String, String> overrides(String name, MetadataImage image, MetadataUpdate update) {
        return image.configs(scope(name));
    }

    @Override
    public Setting<?> alterable(String name, String settingName) {
        ConfigScope scope = scope(name);
        Setting<?> setting = DynamicSettings.named(settingName, scope)
                .orElseThrow(() -> new ApiError(Errors.INVALID_REQUEST, DynamicSettings.whyNot(settingName, scope)));
        ListenerPrefix.of(settingName).ifPresent(prefix -> checkListener(prefix.listenerName(), settingName));
        return setting;
    }

    @Override
    public Errors badValueError() {
        return Errors.INVALID_REQUEST;
    }

    @Override
    public void check(String name, Map<String, String> overrides, MetadataImage image) {
        new BrokerLayers(config, image).with(scope(name), overrides).checkConsistent();
    }

    @Override
    public void put(String name, Map<String, String> overrides, MetadataImage image, MetadataUpdate update) {
        update.putConfigs(scope(name), overrides);
    }

    /**
     * The checks that may block, such as opening a key store. Fails with what the change is to be refused for.
     *
     * @param named the settings that are set, even to the value that they have, or deleted
     */
    CompletableFuture<Void> tryOut(String name, Map<String, String> overrides, Set<String> named, MetadataImage image) {
        for (String settingName : named) {
            if (overrides.containsKey(settingName) && DynamicSettings.needsFeature(settingName)) {
                ApiError.requireFeature(Feature.DYNAMIC_SETTINGS, settingName, image);
            }
        }
        var before = new BrokerLayers(config, image);
        BrokerLayers after = before.with(scope(name), overrides);
        checkHttpTrustsAlike(before.merged(), after.merged());
        CompletableFuture<Void> here = dynamic.tryOut(after, named);
        if (!name.isEmpty()) return here;
        // This broker's own values may hide a default that the others could not use.
        return here.thenCompose(passed -> dynamic.tryOut(new BrokerLayers(config, Map.of(), overrides), named));
    }

    static List<String> nodeIds(MetadataImage image) {
        return image.brokers().reachable().stream()
                .map(broker -> Integer.toString(broker.nodeId()))
                .toList();
    }

    static void checkIsThisBroker(String name, int nodeId) {
        if (name.equals(Integer.toString(nodeId))) return;
        throw new ApiError(
                Errors.INVALID_REQUEST,
                "This is broker " + nodeId + ", and a request for broker '" + name + "' must go to that broker.");
    }

    private void checkListener(String listenerName, String settingName) {
        boolean needsTls = DynamicSettings.isTls(settingName);
        List<String> names = Stream.concat(
                        config.listeners().stream()
                                .filter(each -> !needsTls || each.protocol().encrypted())
                                .map(Listener::name),
                        config
                                .httpListener()
                                .filter(http -> !needsTls || http.encrypted())
                                .map(http -> HttpListener.NAME)
                                .stream())
                .toList();
        if (names.contains(listenerName)) return;
        throw new ApiError(
                Errors.INVALID_REQUEST,
                settingName + " is for a listener " + listenerName + ", but this broker's" + (needsTls ? " TLS" : "")
                        + " listeners are " + names + ".");
    }

    /** Or HTTP would go on letting in the holders of certificates that the Kafka listener has stopped trusting. */
    private static void checkHttpTrustsAlike(BrokerConfig before, BrokerConfig after) {
        HttpLogin login = HttpLogin.of(before);
        if (login.certificates() == ClientCertificates.NONE || login.equals(HttpLogin.of(after))) return;
        throw new InvalidSetting(
                "HTTP takes client certificates because it has the same trust store as a Kafka listener."
                        + " Change both in one command: HTTP's settings start with listener.name.http.");
    }

    private ConfigScope scope(String name) {
        if (!name.isEmpty()) checkIsThisBroker(name, config.nodeId());
        return new ConfigScope(ConfigScope.Kind.BROKER, name);
    }
}
