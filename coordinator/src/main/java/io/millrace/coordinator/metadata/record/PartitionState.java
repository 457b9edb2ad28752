package io.millrace.coordinator.metadata.record;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/**
 * Who holds a partition and who may lead it (KIP-966).
 *
 * <p>The ISR is <em>sufficient</em> while it has {@code minIsr} members, and records commit only then. So a replica
 * that drops out of an insufficient ISR has missed nothing, and stays eligible to lead for as long as its log is
 * intact.
 *
 * @param replicas in order of preference as leader
 * @param eligible out of the ISR, yet known to have every committed record
 * @param lastSufficientIsr the replicas that were given every committed record, whatever they have lost since; empty
 *     while the ISR is sufficient
 * @param reports from members of {@code lastSufficientIsr}, while the ISR is empty
 */
public record PartitionState(
        List<Integer> replicas,
        int leader,
        int leaderEpoch,
        List<Integer> isr,
        int minIsr,
        List<Integer> eligible,
        List<Integer> lastSufficientIsr,
        List<LogReport> reports) {

    public static final int NO_LEADER = -1;

    public static PartitionState initial(List<Integer> replicas, int minIsr) {
        return new PartitionState(
                replicas,
                replicas.get(0),
                0,
                replicas,
                Math.min(minIsr, replicas.size()),
                List.of(),
                List.of(),
                List.of());
    }

    public boolean hasLeader() {
        return leader != NO_LEADER;
    }

    public boolean hasSufficientIsr() {
        return isr.size() >= minIsr;
    }

    /** Whether a clean election could choose this replica, now or once it has reported. */
    public boolean dependsOn(int nodeId) {
        return isr.contains(nodeId) || eligible.contains(nodeId) || lastSufficientIsr.contains(nodeId);
    }

    /** Whether an election waits for this replica's log report. A single candidate needs no comparison. */
    public boolean awaitsReportFrom(int nodeId) {
        return isr.isEmpty()
                && lastSufficientIsr.size() > 1
                && lastSufficientIsr.contains(nodeId)
                && reports.stream().noneMatch(report -> report.nodeId() == nodeId);
    }

    /** Makes the ISR the replicas that {@code member} accepts. */
    public PartitionState withIsr(IntPredicate member) {
        List<Integer> newIsr = replicasThat(member);
        if (newIsr.size() >= minIsr) {
            return new PartitionState(replicas, leader, leaderEpoch, newIsr, minIsr, List.of(), List.of(), List.of());
        }
        List<Integer> newEligible =
                replicasThat(id -> !newIsr.contains(id) && (isr.contains(id) || eligible.contains(id)));
        return new PartitionState(
                replicas,
                leader,
                leaderEpoch,
                newIsr,
                minIsr,
                newEligible,
                withAllCommitted(),
                newIsr.isEmpty() ? reports : List.of());
    }

    /** Keeps eligible only those that {@code kept} accepts. */
    public PartitionState withEligible(IntPredicate kept) {
        List<Integer> fewer = replicasThat(kept.and(eligible::contains));
        return new PartitionState(replicas, leader, leaderEpoch, isr, minIsr, fewer, lastSufficientIsr, reports);
    }

    /** Starts the next epoch under a leader, or under {@link #NO_LEADER}. */
    public PartitionState ledBy(int nodeId) {
        return new PartitionState(replicas, nodeId, leaderEpoch + 1, isr, minIsr, eligible, lastSufficientIsr, reports);
    }

    /** Jumps to that epoch under the same leader, unless the partition has reached it. */
    public PartitionState withEpochAtLeast(int floor) {
        if (leaderEpoch >= floor) return this;
        return new PartitionState(replicas, leader, floor, isr, minIsr, eligible, lastSufficientIsr, reports);
    }

    /** Starts the next epoch under a leader that may lack committed records. The others truncate to its log. */
    public PartitionState ledUncleanlyBy(int nodeId) {
        List<Integer> alone = List.of(nodeId);
        return new PartitionState(
                replicas, nodeId, leaderEpoch + 1, alone, minIsr, List.of(), minIsr > 1 ? alone : List.of(), List.of());
    }

    /** Clears the eligibility and the report of a replica, outside the ISR, that may have lost part of its log. */
    public PartitionState withUncleanReplica(int nodeId) {
        List<LogReport> others =
                reports.stream().filter(report -> report.nodeId() != nodeId).toList();
        return new PartitionState(
                replicas, leader, leaderEpoch, isr, minIsr, without(eligible, nodeId), lastSufficientIsr, others);
    }

    /** Rules out a replica that is known to have lost its whole log, unless it is the only candidate left. */
    public PartitionState withLostReplica(int nodeId) {
        List<Integer> others = without(lastSufficientIsr, nodeId);
        if (others.isEmpty()) return this;
        return new PartitionState(replicas, leader, leaderEpoch, isr, minIsr, eligible, others, reports);
    }

    /** Clears the eligible replicas: under another minimum, records may commit that they lack. */
    public PartitionState withMinIsr(int newMinIsr) {
        List<Integer> last = isr.size() >= newMinIsr ? List.of() : withAllCommitted();
        return new PartitionState(replicas, leader, leaderEpoch, isr, newMinIsr, List.of(), last, reports);
    }

    public PartitionState withReplica(int nodeId) {
        return new PartitionState(
                with(replicas, nodeId), leader, leaderEpoch, isr, minIsr, eligible, lastSufficientIsr, reports);
    }

    /** Adds, drops or reorders replicas. Any that is dropped must be one that the partition no longer {@link #dependsOn}. */
    public PartitionState withReplicas(List<Integer> newReplicas) {
        List<Integer> newIsr = newReplicas.stream().filter(isr::contains).toList();
        return new PartitionState(
                newReplicas, leader, leaderEpoch, newIsr, minIsr, eligible, lastSufficientIsr, reports);
    }

    public PartitionState withReport(LogReport report) {
        return new PartitionState(
                replicas, leader, leaderEpoch, isr, minIsr, eligible, lastSufficientIsr, with(reports, report));
    }

    private List<Integer> withAllCommitted() {
        return hasSufficientIsr() ? isr : lastSufficientIsr;
    }

    private List<Integer> replicasThat(IntPredicate test) {
        List<Integer> accepted = new ArrayList<>(replicas.size());
        for (Integer nodeId : replicas) {
            if (test.test(nodeId)) accepted.add(nodeId);
        }
        return accepted.size() == replicas.size() ? replicas : List.copyOf(accepted);
    }

    private static <T> List<T> with(List<T> items, T item) {
        return Stream.concat(items.stream(), Stream.of(item)).toList();
    }

    private static List<Integer> without(List<Integer> nodeIds, int nodeId) {
        return nodeIds.stream().filter(id -> id != nodeId).toList();
    }

    ValueWriter write(ValueWriter out) {
        return out.nodes(replicas)
                .number(leader)
                .number(leaderEpoch)
                .nodes(isr)
                .number(minIsr)
                .nodes(eligible)
                .nodes(lastSufficientIsr)
                .list(reports, (each, report) -> report.write(each));
    }

    /** Lists that are equal, as these three mostly are, are held once: {@code placed}, the replicas and the ISR. */
    static PartitionState read(ValueReader in, List<Integer> placed) {
        List<Integer> replicas = sharing(in.nodes(), placed);
        return new PartitionState(
                replicas,
                in.integer(),
                in.integer(),
                sharing(in.nodes(), replicas),
                in.integer(),
                in.nodes(),
                in.nodes(),
                in.list(LogReport::read));
    }

    private static List<Integer> sharing(List<Integer> read, List<Integer> held) {
        return read.equals(held) ? held : read;
    }
}
