package io.millrace.coordinator.controller;

import static io.millrace.coordinator.metadata.record.PartitionState.NO_LEADER;

import io.millrace.coordinator.metadata.record.LogReport;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Reassignment;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;

/** The kinds of leader election. Each returns the state after the election, or empty if there is no candidate. */
public final class Elections {
    private Elections() {}

    /** Loses nothing: an in-sync replica, else an eligible one, else the most complete of enough logs. */
    public static Optional<PartitionState> clean(PartitionState state, IntPredicate live) {
        if (!state.isr().isEmpty()) return first(state.isr(), live).map(state::ledBy);
        Optional<Integer> leader = state.eligible().isEmpty() ? recovered(state, live) : first(state.eligible(), live);
        return leader.map(nodeId -> state.withIsr(id -> id == nodeId).ledBy(nodeId));
    }

    /** Elects the preferred replica, if it is live and in sync. */
    public static Optional<PartitionState> preferred(PartitionState state, IntPredicate live) {
        return first(state.replicas().subList(0, 1), live.and(state.isr()::contains))
                .map(state::ledBy);
    }

    /**
     * May lose committed records: the most complete log that is known of, else any live replica. One that {@code move}
     * added comes last, though it is listed first, for it may still be empty.
     */
    public static Optional<PartitionState> unclean(
            PartitionState state, Optional<Reassignment> move, IntPredicate live) {
        List<Integer> established = move.map(Reassignment::original).orElse(state.replicas());
        return mostComplete(liveReports(state, live))
                .or(() -> first(state.lastSufficientIsr(), live))
                .or(() -> first(state.replicas(), live.and(established::contains)))
                .or(() -> first(state.replicas(), live))
                .map(state::ledUncleanlyBy);
    }

    static PartitionState leaderless(PartitionState state) {
        return state.leader() == NO_LEADER ? state : state.ledBy(NO_LEADER);
    }

    static boolean awaitsReports(PartitionState state, IntPredicate live) {
        return first(state.lastSufficientIsr(), live.and(state::awaitsReportFrom))
                .isPresent();
    }

    /**
     * Every member of the last sufficient ISR was given every committed record, and the durability guarantee assumes
     * that fewer than {@code minIsr} of them lose any. So among that many, one log is complete, and the best is at
     * least as good.
     */
    private static Optional<Integer> recovered(PartitionState state, IntPredicate live) {
        List<Integer> candidates = state.lastSufficientIsr();
        if (candidates.size() == 1) return first(candidates, live);
        List<LogReport> reports = liveReports(state, live);
        boolean enough = reports.size() >= Math.min(state.minIsr(), candidates.size());
        return enough && !awaitsReports(state, live) ? mostComplete(reports) : Optional.empty();
    }

    private static List<LogReport> liveReports(PartitionState state, IntPredicate live) {
        return state.reports().stream()
                .filter(report -> live.test(report.nodeId()))
                .toList();
    }

    /** A log restarted at a leader's log start offset has no epoch, yet all before that offset was committed. */
    private static Optional<Integer> mostComplete(List<LogReport> reports) {
        long committedEnd = reports.stream()
                .filter(report -> report.lastBatchEpoch() < 0)
                .mapToLong(LogReport::endOffset)
                .max()
                .orElse(0);
        return reports.stream()
                .filter(report -> report.endOffset() >= committedEnd)
                .max(LogReport.BY_COMPLETENESS)
                .map(LogReport::nodeId);
    }

    private static Optional<Integer> first(List<Integer> nodeIds, IntPredicate test) {
        for (Integer nodeId : nodeIds) {
            if (test.test(nodeId)) return Optional.of(nodeId);
        }
        return Optional.empty();
    }
}
