package io.millrace.coordinator.controller;

import io.millrace.coordinator.metadata.Fault.Kind;
import io.millrace.coordinator.metadata.Faults;
import io.millrace.coordinator.metadata.PartitionState;
import java.util.function.IntPredicate;

/**
 * Takes faulty replicas off duty. One that can still be read gives way only to a sound replica that is in sync: until
 * there is one, it has records that may be nowhere else.
 */
final class Fitness {
    private Fitness() {}

    static PartitionState withoutUnfit(PartitionState state, Faults faults, IntPredicate live) {
        if (faults.isEmpty()) return state;
        boolean relieved = state.isr().stream().anyMatch(id -> faults.isSound(id) && live.test(id));
        IntPredicate fit = relieved ? faults::isSound : faults::isReadable;
        return state.withIsr(fit.and(state.isr()::contains))
                .withEligible(fit.or(id -> faults.has(id, Kind.UNWRITABLE)));
    }
}
