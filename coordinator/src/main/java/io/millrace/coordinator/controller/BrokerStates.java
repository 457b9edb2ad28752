package io.millrace.coordinator.controller;

import io.millrace.coordinator.metadata.image.BrokersImage;
import io.millrace.coordinator.metadata.record.BrokerRegistration;
import io.millrace.coordinator.metadata.record.Incarnation;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Whether each broker counts as live, leaving or down for the controller's decisions. */
final class BrokerStates {
    enum Status {
        LIVE,
        /** Shutting down: it leads only the partitions that no other broker can take over. */
        LEAVING,
        /** Without a lease, but expected back at once: it stays leader and in ISRs, but is not elected. */
        AWAITED,
        /** Without a lease, or restarted and not yet admitted. */
        GONE
    }

    private final BrokersImage brokers;
    private final Status withoutLease;
    private final Map<Integer, Incarnation> awaitingAdmission = new LinkedHashMap<>();

    /** Each is asked for many times a round, and takes two walks of a tree. */
    private final Map<Integer, Status> statuses = new HashMap<>();

    BrokerStates(BrokersImage brokers, Status withoutLease) {
        this.brokers = brokers;
        this.withoutLease = withoutLease;
        brokers.awaitingAdmission().forEach(applicant -> awaitingAdmission.put(applicant.nodeId(), applicant));
    }

    Status status(int nodeId) {
        Status status = statuses.get(nodeId);
        if (status == null) {
            status = brokers.registration(nodeId).map(this::status).orElse(withoutLease);
            statuses.put(nodeId, status);
        }
        return status;
    }

    boolean isLive(int nodeId) {
        return status(nodeId) == Status.LIVE;
    }

    /** Registered, and waiting to be admitted. */
    Collection<Incarnation> awaitingAdmission() {
        return awaitingAdmission.values();
    }

    List<Incarnation> awaitingAdmissionAmong(List<Integer> nodeIds) {
        if (awaitingAdmission.isEmpty()) return List.of();
        return nodeIds.stream()
                .filter(awaitingAdmission::containsKey)
                .sorted()
                .map(awaitingAdmission::get)
                .toList();
    }

    /** Whether a restarted broker shut down cleanly, and still has all the data of its last admitted incarnation. */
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

    private Status status(BrokerRegistration broker) {
        if (!brokers.isAdmitted(broker.incarnation())) return Status.GONE;
        return switch (broker.intent()) {
            case SERVING -> Status.LIVE;
            case LEAVING -> Status.LEAVING;
        };
    }
}
