package io.millrace.coordinator.controller;

import io.millrace.coordinator.controller.Roster.Standing;
import io.millrace.coordinator.metadata.Brokers;
import io.millrace.coordinator.metadata.Delta;
import io.millrace.coordinator.metadata.Delta.Area;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.Incarnation;
import io.millrace.coordinator.metadata.Metadata;
import io.millrace.coordinator.metadata.PartitionKey;
import io.millrace.coordinator.metadata.PartitionState;
import io.millrace.coordinator.metadata.Topic;
import io.millrace.coordinator.metadata.TopicPolicy;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.runtime.Loop;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Brings the store in line with what {@link PartitionReview} wants, while this broker holds the controller key.
 *
 * <p>It works in rounds: plan from one image, write, wait until every write is settled, and look again at whatever was
 * written. All it remembers is where to look, so a successor needs no hand-over: it looks everywhere.
 *
 * <p>Owned by the metadata loop.
 */
public final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);

    /** When most leases end at once the fault is likelier etcd's than the brokers', and they will be back in a moment. */
    private static final Duration MASS_ABSENCE_GRACE = Duration.ofMillis(1500);

    private final Incarnation self;
    private final Metadata metadata;
    private final TopicPolicy policy;
    private final Loop loop;

    private final Set<PartitionKey> unreviewed = new LinkedHashSet<>();
    private Standing withoutLease = Standing.GONE;
    private Loop.Timer graceTimer = () -> {};
    private boolean roundUnderWay;

    public Controller(Incarnation self, Metadata metadata, TopicPolicy policy, Loop loop) {
        this.self = self;
        this.metadata = metadata;
        this.policy = policy;
        this.loop = loop;
    }

    public void onImage(Delta delta) {
        if (delta.touches(Area.BROKERS)
                && !mostAreAbsent(delta.before().brokers())
                && mostAreAbsent(delta.after().brokers())) {
            awaitAbsentees();
        }
        if (!isInOffice(delta.after())) {
            unreviewed.clear();
            return;
        }
        if (!isInOffice(delta.before())) LOG.info("Broker {} is the controller", self.nodeId());
        if (delta.touches(Area.CONTROLLER) || delta.touches(Area.BROKERS) || delta.touches(Area.BROKER_CONFIGS)) {
            reviewEverything();
        } else {
            delta.touchedPartitions().forEach(unreviewed::add);
            startRound();
        }
    }

    private void awaitAbsentees() {
        withoutLease = Standing.AWAITED;
        graceTimer.cancel();
        graceTimer = loop.schedule(MASS_ABSENCE_GRACE, () -> {
            withoutLease = Standing.GONE;
            if (isInOffice(metadata.image())) reviewEverything();
        });
    }

    private void reviewEverything() {
        metadata.image().topics().stream().flatMap(Topic::partitionKeys).forEach(unreviewed::add);
        startRound();
    }

    private void startRound() {
        Image image = metadata.image();
        if (roundUnderWay || !isInOffice(image)) return;
        var roster = new Roster(image.brokers(), withoutLease);
        var review = new PartitionReview(image, roster, policy);
        var round = new WriteRound(image, draft -> draft.relyingOnController());
        Set<Integer> stillNamed = new HashSet<>();

        unreviewed.removeIf(key -> !planChange(image, key, review, round, stillNamed));
        // Admission comes last: only an image that no longer trusts the old incarnation's logs may let in the new one.
        for (Incarnation applicant : roster.applicants()) {
            if (stillNamed.contains(applicant.nodeId())) continue;
            LOG.info(
                    "Admitting broker {}{}",
                    applicant.nodeId(),
                    roster.isWhole(applicant) ? " after its clean shutdown" : "");
            round.draft().admit(applicant);
        }
        if (round.isEmpty()) return;
        roundUnderWay = true;
        round.settle(metadata, () -> {
            roundUnderWay = false;
            startRound();
        });
    }

    private static boolean planChange(
            Image image, PartitionKey key, PartitionReview review, WriteRound round, Set<Integer> named) {
        Topic topic = image.topic(key.topicId()).orElse(null);
        if (topic == null || !topic.hasPartition(key.partition())) return false;
        PartitionState current = image.partition(topic, key.partition());
        PartitionState desired = review.desired(topic, key.partition());
        Optional<PartitionState> arrived = review.arrival(topic, key, desired);
        if (arrived.isPresent()) {
            LOG.info(
                    "{}-{} has moved to {}",
                    topic.name(),
                    key.partition(),
                    arrived.get().replicas());
            desired = arrived.get();
        } else if (desired.equals(current)) {
            return false;
        }

        LOG.debug("{}-{} goes from {} to {}", topic.name(), key.partition(), current, desired);
        var draft = arrived.isPresent()
                ? round.draft().endReassignment(key, desired)
                : round.draft().putPartition(key, desired);
        if (desired.hasLeader()) draft.relyingOnBroker(desired.leader());
        named.addAll(current.replicas());
        return true;
    }

    private boolean isInOffice(Image image) {
        return image.isController(self);
    }

    /** A drained broker is expected to go. */
    private static boolean mostAreAbsent(Brokers brokers) {
        List<Integer> staying = brokers.admitted().stream()
                .map(Incarnation::nodeId)
                .filter(nodeId -> !brokers.isDraining(nodeId))
                .toList();
        long absent = staying.stream()
                .filter(nodeId -> brokers.registration(nodeId).isEmpty())
                .count();
        return 2 * absent > staying.size();
    }
}
