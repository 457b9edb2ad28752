package io.millrace.server.config;

import static io.millrace.server.config.def.ValidValues.intFrom;

import io.millrace.coordinator.group.assignor.StickyTaskAssignment;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.server.config.def.Setting;
import io.millrace.server.config.def.SettingTable;
import io.millrace.server.config.def.ValidValues;
import java.util.List;

/** The broker's settings for Streams groups. */
public final class StreamsGroupSettings {
    static final SettingTable TABLE = new SettingTable();

    public static final Setting<Integer> MAX_SIZE = TABLE.add(
            "group.streams.max.size",
            intFrom(1),
            "10000",
            "The most members, which are stream threads, of a `group.protocol=streams` group.");
    public static final Setting<Integer> SESSION_TIMEOUT_MS = TABLE.add(
            "group.streams.session.timeout.ms",
            intFrom(1),
            "45000",
            "How long a silent member of a Streams group keeps its tasks.");
    public static final Setting<Integer> MIN_SESSION_TIMEOUT_MS = TABLE.add(
            "group.streams.min.session.timeout.ms",
            intFrom(1),
            "45000",
            "The lowest that a group's own `streams.session.timeout.ms` may be.");
    public static final Setting<Integer> MAX_SESSION_TIMEOUT_MS =
            TABLE.add("group.streams.max.session.timeout.ms", intFrom(1), "60000", "The highest that it may be.");
    public static final Setting<Integer> HEARTBEAT_INTERVAL_MS = TABLE.add(
            "group.streams.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "How often a member of a Streams group is to send a heartbeat.");
    public static final Setting<Integer> MIN_HEARTBEAT_INTERVAL_MS = TABLE.add(
            "group.streams.min.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "The lowest that a group's own `streams.heartbeat.interval.ms` may be.");
    public static final Setting<Integer> MAX_HEARTBEAT_INTERVAL_MS =
            TABLE.add("group.streams.max.heartbeat.interval.ms", intFrom(1), "15000", "The highest that it may be.");
    public static final Setting<Integer> ASSIGNMENT_INTERVAL_MS = TABLE.add(
            "group.streams.assignment.interval.ms",
            intFrom(0),
            "1000",
            "The least time between two assignments of a Streams group.");
    public static final Setting<Integer> MIN_ASSIGNMENT_INTERVAL_MS = TABLE.add(
            "group.streams.min.assignment.interval.ms",
            intFrom(0),
            "0",
            "The lowest that a group's own `streams.assignment.interval.ms` may be.");
    public static final Setting<Integer> MAX_ASSIGNMENT_INTERVAL_MS =
            TABLE.add("group.streams.max.assignment.interval.ms", intFrom(0), "15000", "The highest that it may be.");
    public static final Setting<Integer> INITIAL_REBALANCE_DELAY_MS = TABLE.add(
            "group.streams.initial.rebalance.delay.ms",
            intFrom(0),
            "3000",
            "How long an empty Streams group waits for further members before it first assigns.");
    public static final Setting<Integer> STANDBY_REPLICAS = TABLE.add(
            "group.streams.num.standby.replicas",
            intFrom(0),
            "0",
            "How many standby copies each stateful task of a Streams group has.");
    public static final Setting<Integer> MAX_STANDBY_REPLICAS = TABLE.add(
            "group.streams.max.standby.replicas",
            intFrom(0),
            "2",
            "The highest that a group's own `streams.num.standby.replicas` may be.");
    public static final Setting<List<String>> RACK_AWARE_TAGS = TABLE.add(
            "group.streams.rack.aware.assignment.tags",
            ValidValues.list()
                    .where(
                            "a list of up to 32 tags of up to 255 characters",
                            tags -> tags.size() <= 32 && tags.stream().allMatch(tag -> tag.length() <= 255)),
            "",
            "The `client.tag.*` names in whose values the copies of a task should differ.");
    public static final Setting<List<String>> ASSIGNORS = TABLE.add(
            "group.streams.assignors",
            ValidValues.listOf(StickyTaskAssignment.NAME)
                    .where(StickyTaskAssignment.NAME, names -> !names.isEmpty())
                    .parsedBy(text -> ValidValues.split(text.replace(
                            "org.apache.kafka.coordinator.group.streams.assignor.StickyTaskAssignor",
                            StickyTaskAssignment.NAME))),
            StickyTaskAssignment.NAME,
            "The assignors that a Streams group may use. There is only one.");

    private StreamsGroupSettings() {}

    public static StreamsSettings of(BrokerConfig config) {
        return new StreamsSettings(
                config.get(SESSION_TIMEOUT_MS),
                config.get(HEARTBEAT_INTERVAL_MS),
                config.get(ASSIGNMENT_INTERVAL_MS),
                config.get(INITIAL_REBALANCE_DELAY_MS),
                config.get(STANDBY_REPLICAS),
                config.get(RACK_AWARE_TAGS),
                config.get(MAX_SIZE));
    }
}
