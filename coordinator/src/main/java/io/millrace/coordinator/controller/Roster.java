package io.millrace.coordinator.controller;

import io.millrace.coordinator.metadata.Brokers;
import io.millrace.coordinator.metadata.Incarnation;
import io.millrace.coordinator.metadata.Registration;
import java.util.List;

/** How the controller regards each broker. */
final class Roster {
    enum Standing {
        LIVE,
        /** Shutting down: it keeps only what nobody can take over. */
        LEAVING,
        /** Without a lease, but expected back at once: it keeps what it has and gains nothing. */
        AWAITED,
        /** Without a lease, or restarted and not yet admitted. */
        GONE
    }

    private final Brokers brokers;
    private final Standing withoutLease;
    private final List<Incarnation> applicants;

    Roster(Brokers brokers, Standing withoutLease) {
        this.brokers = brokers;
        this.withoutLease = withoutLease;
        this.applicants = brokers.registered().stream()
                .map(Registration::incarnation)
                .filter(incarnation -> !brokers.isAdmitted(incarnation))
                .toList();
    }

    Standing standing(int nodeId) {
        return brokers.registration(nodeId).map(this::standing).orElse(withoutLease);
    }

    boolean isLive(int nodeId) {
        return brokers.isLive(nodeId);
    }

    /** Registered, and waiting to be admitted. */
    List<Incarnation> applicants() {
        return applicants;
    }

    /** Whether an applicant has everything that the incarnation last admitted had. */
    boolean isWhole(Incarnation applicant) {
        return !hasOtherDisks(applicant)
                && brokers.admission(applicant.nodeId())
                        .filter(last -> last.id().equals(applicant.continues()))
                        .isPresent();
    }

    /** Whether it has lost every disk. One that has lost only some may still have the best log of a partition. */
    boolean hasOtherDisks(Incarnation applicant) {
        return brokers.admission(applicant.nodeId())
                .filter(last -> !last.sharesDirectoryWith(applicant))
                .isPresent();
    }

    private Standing standing(Registration broker) {
        if (!brokers.isAdmitted(broker.incarnation())) return Standing.GONE;
        return switch (broker.intent()) {
            case SERVING -> Standing.LIVE;
            case LEAVING -> Standing.LEAVING;
        };
    }
}
