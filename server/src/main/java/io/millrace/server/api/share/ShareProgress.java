package io.millrace.server.api.share;

import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.OffsetRanges.Range;
import io.millrace.coordinator.group.share.RecordState;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.server.client.admin.LogRanges;
import io.millrace.server.common.QueueFigures;
import io.millrace.server.config.view.QueueConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * A share partition's stored state, read against its log.
 *
 * @param log null if its leader did not answer
 * @param leaderEpoch the partition's present one. The locks of an earlier leader have ended.
 */
record ShareProgress(ShareState state, LogRanges.@Nullable Range log, int leaderEpoch, QueueConfig config) {
    /** Everything below it is settled. -1 if the group has not started. */
    long startOffset() {
        return state.deliveries().stream()
                .filter(range -> !range.value().state().isSettled())
                .mapToLong(Range::first)
                .findFirst()
                .orElse(Math.max(-1, state.nextOffset()));
    }

    /** Kafka's lag: all that is not settled, or -1. */
    long lag() {
        QueueFigures figures = figures();
        if (state.nextOffset() < 0 || figures.waiting() == QueueFigures.UNKNOWN) return -1;
        return figures.waiting() + figures.inFlight() + figures.retrying() + figures.archiving();
    }

    QueueFigures figures() {
        long logStart = log == null ? 0 : log.startOffset();
        long unsettled = 0;
        long waiting = 0;
        long inFlight = 0;
        long retrying = 0;
        long archiving = 0;
        long expired = state.expiredCount();
        long oldest = -1;
        List<Range<Integer>> dead = new ArrayList<>();
        for (Range<Delivery> range : state.deliveries()) {
            Delivery delivery = range.value();
            if (delivery.state().isSettled()) {
                dead.add(new Range<>(range.first(), range.last(), delivery.count()));
                continue;
            }
            boolean wasAcquired = delivery.state() == RecordState.ACQUIRED;
            boolean isLocked = wasAcquired && state.leaderEpoch() >= leaderEpoch;
            long left = isLocked ? range.size() : Math.max(0, range.last() + 1 - Math.max(range.first(), logStart));
            expired += range.size() - left;
            unsettled += left;
            if (oldest < 0 && left > 0) oldest = range.last() + 1 - left;
            if (isLocked) inFlight += left;
            else if (delivery.state() == RecordState.ARCHIVING) archiving += left;
            else if (delivery.count() > (wasAcquired ? 1 : 0)) retrying += left;
            else waiting += left;
        }
        OptionalLong next = nextOffset();
        if (log == null || next.isEmpty()) {
            waiting = QueueFigures.UNKNOWN;
        } else if (log.clamp(next.getAsLong()) < log.endOffset()) {
            waiting += log.endOffset() - log.clamp(next.getAsLong());
            if (oldest < 0) oldest = log.clamp(next.getAsLong());
        }
        if (state.nextOffset() >= 0) expired += Math.max(0, logStart - state.nextOffset());
        return new QueueFigures(
                waiting,
                inFlight,
                retrying,
                archiving,
                state.archivedCount(),
                expired,
                oldest,
                unsettled >= config.maxUnsettled() || (state.isShortOfMemory() && unsettled > 0),
                dead);
    }

    /** Where a group that has not started would start now. */
    private OptionalLong nextOffset() {
        if (state.nextOffset() != ShareState.NOT_STARTED) return OptionalLong.of(Math.max(0, state.nextOffset()));
        return switch (config.autoOffsetReset().orElse("latest")) {
            case "earliest" -> OptionalLong.of(0);
            case "latest" -> OptionalLong.of(Long.MAX_VALUE);
            default -> OptionalLong.empty();
        };
    }
}
