package io.millrace.coordinator.runtime;

import io.millrace.coordinator.loop.Loop;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A timer that is usually postponed, as a session timeout is by each heartbeat. Postponing costs one assignment. */
public final class ResettableTimer {
    private final Loop loop;
    private final Runnable onExpiry;
    private Loop.@Nullable Timer timer;
    private long timerDueNs;
    private long dueNs;

    public ResettableTimer(Loop loop, Runnable onExpiry) {
        this.loop = loop;
        this.onExpiry = onExpiry;
    }

    public void resetMs(long delayMs) {
        dueNs = loop.nowNs() + Duration.ofMillis(delayMs).toNanos();
        if (timer == null || dueNs - timerDueNs < 0) {
            cancel();
            arm();
        }
    }

    public boolean isSet() {
        return timer != null;
    }

    /** Rounded up, and 0 unless it is set. */
    public long leftMs() {
        return timer == null
                ? 0
                : Math.max(0, Duration.ofNanos(dueNs - loop.nowNs()).toMillis()) + 1;
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
    }

    private void arm() {
        timerDueNs = dueNs;
        timer = loop.schedule(Duration.ofNanos(dueNs - loop.nowNs()), this::onTimer);
    }

    private void onTimer() {
        if (dueNs - loop.nowNs() > 0) {
            arm();
        } else {
            timer = null;
            onExpiry.run();
        }
    }
}
