package io.millrace.coordinator.metadata;

import io.millrace.coordinator.metadata.Registration.Intent;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.pcollections.TreePMap;
import org.pcollections.TreePSet;

/** The brokers in an image, in order of node id. */
public final class Brokers {
    static final Brokers NONE = new Brokers(TreePMap.empty(), TreePMap.empty(), TreePSet.empty());

    private final TreePMap<Integer, Registration> registrations;
    private final TreePMap<Integer, Incarnation> admissions;
    private final TreePSet<Integer> draining;

    private Brokers(
            TreePMap<Integer, Registration> registrations,
            TreePMap<Integer, Incarnation> admissions,
            TreePSet<Integer> draining) {
        this.registrations = registrations;
        this.admissions = admissions;
        this.draining = draining;
    }

    /** Every broker that holds a lease, admitted or not. */
    public Collection<Registration> registered() {
        return registrations.values();
    }

    /** The incarnation last admitted of every broker that the cluster has had, running or not. */
    public Collection<Incarnation> admitted() {
        return admissions.values();
    }

    /** The brokers that clients are told of: registered and admitted, though perhaps leaving. */
    public List<Registration> reachable() {
        return registered().stream()
                .filter(broker -> isAdmitted(broker.incarnation()))
                .toList();
    }

    /** The brokers that may be given new duties. */
    public List<Registration> live() {
        return registered().stream().filter(this::isLive).toList();
    }

    public Optional<Registration> registration(int nodeId) {
        return Optional.ofNullable(registrations.get(nodeId));
    }

    public Optional<Incarnation> admission(int nodeId) {
        return Optional.ofNullable(admissions.get(nodeId));
    }

    public boolean isAdmitted(Incarnation incarnation) {
        Incarnation admitted = admissions.get(incarnation.nodeId());
        return admitted != null && admitted.id().equals(incarnation.id());
    }

    /** Whether the broker is to be emptied and stay so. It serves what it still has like any other. */
    public boolean isDraining(int nodeId) {
        return draining.contains(nodeId);
    }

    public boolean isLive(int nodeId) {
        return registration(nodeId).filter(this::isLive).isPresent();
    }

    /** Whether the broker is live under the very registration that has this epoch. */
    public boolean isLive(int nodeId, long brokerEpoch) {
        Registration broker = registrations.get(nodeId);
        return broker != null && broker.epoch() == brokerEpoch && isLive(broker);
    }

    private boolean isLive(Registration broker) {
        return broker.intent() == Intent.SERVING && isAdmitted(broker.incarnation());
    }

    Brokers withRegistration(int nodeId, Optional<Registration> registration) {
        return new Brokers(ImageBuilder.set(registrations, nodeId, registration), admissions, draining);
    }

    Brokers withAdmission(int nodeId, Optional<Incarnation> admission) {
        return new Brokers(registrations, ImageBuilder.set(admissions, nodeId, admission), draining);
    }

    Brokers withDraining(int nodeId, boolean isDraining) {
        return new Brokers(registrations, admissions, isDraining ? draining.plus(nodeId) : draining.minus(nodeId));
    }
}
