package io.millrace.server.config;

import static io.millrace.server.config.Domain.intBetween;

/** The settings of quotas and of the limits that protect a broker from its clients. */
public final class LimitSettings {
    static final SettingTable TABLE = new SettingTable();

    public static final Setting<Integer> QUOTA_WINDOWS = TABLE.add(
            "quota.window.num",
            intBetween(1, 3600),
            "11",
            "A client that has been quiet may use the [quota](limits.md#quotas) of all but one of this many windows at once.");
    public static final Setting<Integer> QUOTA_WINDOW_SECONDS = TABLE.add(
            "quota.window.size.seconds",
            intBetween(1, 3600),
            "1",
            "The length of such a window, and the longest wait for `request_percentage`.");

    private LimitSettings() {}
}
