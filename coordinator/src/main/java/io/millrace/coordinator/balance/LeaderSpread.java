package io.millrace.coordinator.balance;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;

/** Evens out who is first in line to lead, and gives each partition back to the first in its line. */
final class LeaderSpread {
    /** Each change sends the partition's clients elsewhere, so they are not all made in one moment. */
    private static final int MIN_BATCH = 1000;

    /** Each batch takes a plan of the whole cluster, so a large cluster has larger batches rather than more. */
    private static final int MOST_BATCHES = 50;

    private final Layout layout;
    private final BalancerSettings settings;
    private final int maxSteps;
    private final List<Step> steps = new ArrayList<>();

    LeaderSpread(Layout layout, BalancerSettings settings) {
        this.layout = layout;
        this.settings = settings;
        this.maxSteps = Math.max(MIN_BATCH, layout.shares().size() / MOST_BATCHES);
    }

    /** Without {@code mayReorder}, as while replicas are on the move and will shift the counts, leaders only return. */
    List<Step> plan(boolean mayReorder) {
        if (mayReorder && isUneven()) {
            reorder((share, next) -> first(share).leaders.ofTopic(share) - next.leaders.ofTopic(share) > 1);
            reorder((share, next) -> first(share).leaders.ofTopic(share) > next.leaders.ofTopic(share));
            reorder((share, next) -> true);
        }
        for (Share share : layout.shares()) {
            if (steps.size() < maxSteps && isDueBack(share)) steps.add(layout.lead(share, share.replicas));
        }
        return steps;
    }

    private boolean isUneven() {
        return layout.hosts().stream()
                .filter(this::mayLead)
                .min(Comparator.comparingInt(host -> host.leaders.total()))
                .filter(least -> layout.hosts().stream().anyMatch(host -> host.leaders.outweighs(least.leaders)))
                .isPresent();
    }

    /** {@code suitsTopic} lets the changes that also even out the partition's own topic go first. */
    private void reorder(BiPredicate<Share, Host> suitsTopic) {
        for (Share share : layout.shares()) {
            if (steps.size() == maxSteps) return;
            if (!share.isMovable()) continue;
            share.replicas.stream()
                    .map(layout::host)
                    .filter(next -> mayLead(next) && first(share).leaders.outweighs(next.leaders))
                    .filter(next -> suitsTopic.test(share, next))
                    .min(Comparator.comparingInt(next -> next.leaders.total()))
                    .ifPresent(next -> steps.add(layout.lead(share, withFirst(share.replicas, next.nodeId))));
        }
    }

    private boolean isDueBack(Share share) {
        Integer first = share.replicas.get(0);
        return share.isAtRest()
                && share.state.leader() != first
                && share.state.isr().contains(first)
                && mayLead(first(share));
    }

    private boolean mayLead(Host host) {
        return host.hasServedFor(settings.leaderDelay());
    }

    private Host first(Share share) {
        return layout.host(share.replicas.get(0));
    }

    private static List<Integer> withFirst(List<Integer> replicas, int nodeId) {
        return replicas.stream()
                .sorted(Comparator.comparing(each -> each != nodeId))
                .toList();
    }
}
