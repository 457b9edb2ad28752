package io.millrace.server.config;

import io.millrace.server.config.def.Setting;

/** A broker's default for groups, and the bounds within which a group may have its own value. */
public record BoundedSetting(Setting<Integer> fallback, Setting<Integer> min, Setting<Integer> max) {
    /** The name of the group's own setting. */
    public String groupName() {
        return fallback.name().substring("group.".length());
    }
}
