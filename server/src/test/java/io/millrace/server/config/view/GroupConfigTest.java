package io.millrace.server.config.view;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.coordinator.group.assignor.Assignor;
import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.def.InvalidSetting;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GroupConfigTest {
    @Test
    void theDefaultsAreTheCoordinatorsOwn() {
        // This one follows the heap.
        GroupSettings settings =
                config(Map.of("group.max.memory.bytes", "1073741824")).settings();
        assertThat(settings).isEqualTo(GroupSettings.defaults());
        assertThat(settings.consumer().assignors()).containsExactlyInAnyOrderElementsOf(Assignor.BY_NAME.keySet());
    }

    @Test
    void aGroupsOwnValueOutsideTheBoundsNamesThem() {
        assertThatThrownBy(() -> config(Map.of())
                        .ownSetting("consumer.session.timeout.ms")
                        .parse("1000"))
                .hasMessageContainingAll("45000", "group.consumer.min.session.timeout.ms");
    }

    @Test
    void heartbeatsMustComeSoonerThanASessionEnds() {
        assertThatThrownBy(() -> config(Map.of("group.consumer.session.timeout.ms", "5000")))
                .hasMessageContaining("group.consumer.heartbeat.interval.ms");
        assertThatThrownBy(() -> config(Map.of()).checkConsistent(Map.of("consumer.session.timeout.ms", "5000")))
                .isInstanceOf(InvalidSetting.class);
    }

    @Test
    void aStreamsGroupsSettingsHaveBounds() {
        GroupConfig config = config(Map.of());
        assertThatThrownBy(
                        () -> config.ownSetting("streams.num.standby.replicas").parse("3"))
                .hasMessageContaining("group.streams.max.standby.replicas");
        assertThatThrownBy(() -> config.ownSetting("streams.asignor.name"))
                .hasMessageEndingWith("Did you mean streams.assignor.name?");
        assertThatThrownBy(() -> config.ownSetting("streams.assignor.name").parse("range"))
                .hasMessageContaining("sticky");
        assertThatThrownBy(() -> config.checkConsistent(Map.of("streams.session.timeout.ms", "5000")))
                .hasMessageContaining("streams.heartbeat.interval.ms");
        assertThatThrownBy(() -> config(Map.of("group.streams.num.standby.replicas", "3")))
                .hasMessageContaining("group.streams.max.standby.replicas");
        assertThatThrownBy(() -> config(Map.of("group.streams.assignment.interval.ms", "15001"))
                        .checkAssignmentInterval())
                .hasMessageContaining("group.streams.max.assignment.interval.ms");
    }

    private static GroupConfig config(Map<String, String> settings) {
        return new GroupConfig(BrokerConfig.of(settings));
    }
}
