package io.millrace.coordinator.controller;

import io.millrace.coordinator.controller.BrokerStates.Status;
import io.millrace.coordinator.controller.PartitionReviewQueue.Batch;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.TopicPolicy;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes the partition states that {@link PartitionReview} computes, while this broker holds the controller key.
 *
 * <p>It works in rounds: plan from one image, write, wait until every write is settled, and review again what was
 * written. Its only state is its {@link PartitionReviewQueue}, so a new controller needs no hand-over: it reviews every
 * partition.
 *
 * <p>Owned by the metadata loop.
 */
public final class Controller {
    private static final Logger LOG = LoggerFactory.getLogger(Controller.class);

    /** When most leases end at once the fault is likelier etcd's than the brokers', and they will be back in a moment. */
    private static final Duration MASS_ABSENCE_GRACE = Duration.ofMillis(1500);

    /** Bounds how long a round holds the metadata loop, and how old the image is that its last write was decided from. */
    private static final int PARTITIONS_PER_ROUND = 8192;

    private final Incarnation self;
    private final MetadataManager metadata;
    private final TopicPolicy policy;
    private final Loop loop;

    /** Null unless this broker is the controller. */
    private @Nullable PartitionReviewQueue reviewQueue;

    private long partitionsReviewed;
    private Status withoutLease = Status.GONE;
    private Loop.Timer graceTimer = () -> {};
    private boolean roundUnderWay;

    /** The epoch of the feature levels at which no topic was left to be written again. */
    private long migratedAt;

    public Controller(Incarnation self, MetadataManager metadata, TopicPolicy policy, Loop loop) {
        this.self = self;
        this.metadata = metadata;
        this.policy = policy;
        this.loop = loop;
    }

    public void onImage(MetadataDelta delta) {
        loop.checkInLoop();
        if (!delta.before().brokers().mostAreAbsent() && delta.after().brokers().mostAreAbsent()) awaitAbsentBrokers();
        if (!delta.after().isController(self)) {
            reviewQueue = null;
        } else if (reviewQueue == null) {
            LOG.info("Broker {} is the controller", self.nodeId());
            reviewQueue = new PartitionReviewQueue(delta.after());
        } else {
            reviewQueue.follow(delta);
        }
        startRound();
    }

    public long partitionsReviewed() {
        return partitionsReviewed;
    }

    /** Whether it has nothing to write until the image changes. */
    public boolean isIdle() {
        return !roundUnderWay;
    }

    private void awaitAbsentBrokers() {
        withoutLease = Status.AWAITED;
        graceTimer.cancel();
        graceTimer = loop.schedule(MASS_ABSENCE_GRACE, () -> {
            withoutLease = Status.GONE;
            if (reviewQueue != null)
                reviewQueue.addThoseNotLive(metadata.image().brokers());
            startRound();
        });
    }

    private void startRound() {
        if (roundUnderWay || reviewQueue == null) return;
        MetadataImage image = metadata.image();
        var brokerStates = new BrokerStates(image.brokers(), withoutLease);
        var review = new PartitionReview(image, brokerStates, policy);
        var round = new WriteRound(image, MetadataUpdate::relyingOnController);

        Set<Integer> stillNamed = new HashSet<>();
        List<TopicIdPartition> written = new ArrayList<>();
        for (Batch batch : reviewQueue.take(PARTITIONS_PER_ROUND)) {
            partitionsReviewed += batch.partitions().size();
            image.topic(batch.topicId())
                    .ifPresent(topic -> written.addAll(planChanges(image, topic, batch, review, round, stillNamed)));
        }
        // Admission comes last: only an image that no longer trusts the old incarnation's logs may let in the new one.
        if (reviewQueue.isEmpty()) planAdmissions(brokerStates, round, stillNamed);
        written.forEach(reviewQueue::add);
        if (round.isEmpty() && reviewQueue.isEmpty()) planMigration(image, round);

        if (round.isEmpty() && reviewQueue.isEmpty()) return;
        roundUnderWay = true;
        if (round.isEmpty()) loop.execute(this::endRound);
        else round.settle(metadata, this::endRound);
    }

    private void endRound() {
        roundUnderWay = false;
        startRound();
    }

    private static void planAdmissions(BrokerStates brokerStates, WriteRound round, Set<Integer> stillNamed) {
        for (Incarnation applicant : brokerStates.awaitingAdmission()) {
            if (stillNamed.contains(applicant.nodeId())) continue;
            LOG.info(
                    "Admitting broker {}{}",
                    applicant.nodeId(),
                    brokerStates.isWhole(applicant) ? " after its clean shutdown" : "");
            round.update().admit(applicant);
        }
    }

    /** Lets the topics that are older than the feature levels take blocks. */
    private void planMigration(MetadataImage image, WriteRound round) {
        if (!image.isEnabled(Feature.PARTITION_BLOCKS) || migratedAt == image.featuresEpoch()) return;
        round.rewriteTopics(PARTITIONS_PER_ROUND);
        if (round.isEmpty()) migratedAt = image.featuresEpoch();
    }

    /** Returns the partitions that it writes, and adds their replicas to {@code named}. */
    private static List<TopicIdPartition> planChanges(
            MetadataImage image,
            Topic topic,
            Batch batch,
            PartitionReview review,
            WriteRound round,
            Set<Integer> named) {
        List<TopicIdPartition> written = new ArrayList<>();
        Map<Integer, PartitionState> together = new LinkedHashMap<>();
        for (int partition : batch.partitions()) {
            if (!topic.hasPartition(partition)) continue;
            var key = new TopicIdPartition(topic.id(), partition);
            PartitionState current = image.partition(topic, partition);
            PartitionState reviewed = review.desired(topic, key, current);
            Optional<PartitionState> arrived = review.arrival(topic, key, reviewed);
            if (arrived.isEmpty() && reviewed.equals(current)) continue;

            PartitionState desired = arrived.orElse(reviewed);
            LOG.debug("{}-{} goes from {} to {}", topic.name(), partition, current, desired);
            if (arrived.isPresent()) {
                LOG.info("{}-{} has moved to {}", topic.name(), partition, desired.replicas());
                round.update().endReassignment(key, desired).relyingOnLeader(desired);
            } else if (review.mayGoInBlock(current, desired)) {
                together.put(partition, desired);
            } else {
                round.putPartition(key, desired);
            }
            named.addAll(current.replicas());
            written.add(key);
        }
        round.putPartitions(topic, together);
        return written;
    }
}
