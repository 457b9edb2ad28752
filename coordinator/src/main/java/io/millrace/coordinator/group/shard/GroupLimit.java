package io.millrace.coordinator.group.shard;

import io.millrace.coordinator.runtime.Loop;
import java.time.Duration;
import java.util.function.IntSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The bound on groups that all of a broker's shards share. It refuses new groups, and never one that a failover brings. */
public final class GroupLimit {
    private static final Logger LOG = LoggerFactory.getLogger(GroupLimit.class);
    private static final Duration WARNING_INTERVAL = Duration.ofMinutes(1);

    private final Loop loop;
    private final int maxGroups;
    private final IntSupplier groupCount;
    private long nextWarningNs;

    public GroupLimit(Loop loop, int maxGroups, IntSupplier groupCount) {
        this.loop = loop;
        this.maxGroups = maxGroups;
        this.groupCount = groupCount;
        this.nextWarningNs = loop.nowNs();
    }

    boolean admitsAnother() {
        if (groupCount.getAsInt() < maxGroups) {
            return true;
        }
        // Most of the replies that carry this refusal have no room for a reason.
        if (loop.nowNs() - nextWarningNs >= 0) {
            nextWarningNs = loop.nowNs() + WARNING_INTERVAL.toNanos();
            LOG.warn(explanation());
        }
        return false;
    }

    String explanation() {
        return "New groups are refused, because this broker coordinates " + maxGroups
                + " or more. Delete unused groups, or raise group.max.count.";
    }
}
