package io.millrace.server.config;

import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import java.util.Collection;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a broker's settings, whichever table declares them. A new table is a line in {@link #tables}. */
public final class SettingCatalog {
    private SettingCatalog() {}

    /** In the order of the manual. The broker-wide defaults of topic settings are in {@link TopicSettings}. */
    public static Collection<Setting<?>> all() {
        return tables().flatMap(table -> table.all().stream()).toList();
    }

    /** Any setting that a broker's file may hold, defaults of topic settings included. */
    public static Optional<Setting<?>> named(String name) {
        return tables().flatMap(table -> table.named(name).stream())
                .findFirst()
                .or(() -> SaslSettings.ofMechanism(name))
                .or(() -> TopicSettings.brokerSynonym(name).map(TopicSetting.Synonym::setting));
    }

    /** Templates leave these empty where they are not used, so a blank counts as unset. */
    static boolean mayBeLeftBlank(Setting<?> setting) {
        return Stream.of(
                        TlsSettings.TABLE,
                        SaslSettings.TABLE,
                        AclSettings.TABLE,
                        LimitSettings.TABLE,
                        RemoteSettings.TABLE)
                .anyMatch(table -> table.named(setting.name()).isPresent());
    }

    private static Stream<SettingTable> tables() {
        return Stream.of(
                BrokerSettings.TABLE,
                QueueSettings.TABLE,
                StreamsGroupSettings.TABLE,
                ScrubSettings.TABLE,
                RemoteSettings.TABLE,
                LimitSettings.TABLE,
                TlsSettings.TABLE,
                AclSettings.TABLE,
                BalanceSettings.TABLE,
                SaslSettings.TABLE);
    }
}
