package io.millrace.coordinator.balance;

import io.millrace.coordinator.controller.Reassigner;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.MetadataManager;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.WriteRound;
import io.millrace.coordinator.metadata.image.MetadataDelta;
import io.millrace.coordinator.metadata.image.MetadataDelta.Area;
import io.millrace.coordinator.metadata.image.MetadataImage;
import io.millrace.coordinator.metadata.image.TopicPolicy;
import io.millrace.coordinator.metadata.record.Incarnation;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Plans and starts reassignments while this broker is the controller. A plan is made from one image and covers only the
 * next few steps, so the next controller needs no hand-over. Its writes are guarded like any other, so planning can run
 * off the metadata loop, where it would delay a failover.
 *
 * <p>Owned by the metadata loop.
 */
public final class Balancer {
    private static final Logger LOG = LoggerFactory.getLogger(Balancer.class);

    /** Reassignments that end together cause only one new plan. */
    private static final Duration SOON = Duration.ofMillis(200);

    /** A controller that writes for longer may never stop, as when a broker keeps failing. A drain must still go on. */
    private static final Duration MAX_WAIT = Duration.ofSeconds(30);

    private final Incarnation self;
    private final MetadataManager metadata;
    private final BooleanSupplier controllerIsIdle;
    private final TopicPolicy policy;
    private final BalancerSettings settings;
    private final Loop loop;
    private final Executor planning;
    private final Planner planner;

    private final BrokerUptimes uptimes = new BrokerUptimes();
    private final Cooldown<TopicIdPartition> swapped = new Cooldown<>(Duration.ofHours(1));

    /** Brokers that could not store a replica. The recorded fault goes with the replica, but its cause may not. */
    private final Cooldown<Integer> unhealthy = new Cooldown<>(Duration.ofMinutes(10));

    /** For the controller, since it was last found idle. */
    private Duration waited = Duration.ZERO;

    private boolean looking;
    private boolean lookAgain;

    public Balancer(
            Incarnation self,
            MetadataManager metadata,
            BooleanSupplier controllerIsIdle,
            TopicPolicy policy,
            BalancerSettings settings,
            Loop loop,
            Executor planning) {
        this.self = self;
        this.metadata = metadata;
        this.controllerIsIdle = controllerIsIdle;
        this.policy = policy;
        this.settings = settings;
        this.loop = loop;
        this.planning = planning;
        this.planner = new Planner(policy, settings);
    }

    public void start() {
        metadata.subscribe(this::onImage);
        loop.repeat(settings.interval(), this::scheduleCheck);
    }

    private void onImage(MetadataDelta delta) {
        loop.checkInLoop();
        if (delta.touches(Area.BROKERS)) uptimes.follow(delta, loop.nowNs());
        if (delta.touches(Area.MOVES)) scheduleCheck();
    }

    private void scheduleCheck() {
        lookAgain = looking;
        if (looking || !hasWork(metadata.image())) return;
        looking = true;
        loop.schedule(SOON, this::check);
    }

    private boolean hasWork(MetadataImage image) {
        return image.isController(self) && image.brokers().admitted().size() > 1;
    }

    private void check() {
        // A plan made during a failover would be out of date when it is ready, and takes a core from the failover.
        if (controllerIsIdle.getAsBoolean()) {
            waited = Duration.ZERO;
        } else if (waited.compareTo(MAX_WAIT) < 0) {
            waited = waited.plus(SOON);
            loop.schedule(SOON, this::check);
            return;
        }
        lookAgain = false;
        MetadataImage image = metadata.image();
        long nowNs = loop.nowNs();
        var memory = new Planner.Memory(uptimes.at(nowNs), swapped.at(nowNs), unhealthy.at(nowNs));
        loop.await(CompletableFuture.supplyAsync(() -> planner.plan(image, memory), planning), (steps, failure) -> {
            // Planning changes nothing, and treating its failure as fatal would stop each controller in turn.
            if (failure != null) LOG.error("Could not plan moves", failure);
            // The guards name the controller of the image that was planned from, which must be this one.
            if (failure != null || steps.isEmpty() || !hasWork(image)) {
                onCheckDone();
                return;
            }
            var round = new WriteRound(image, MetadataUpdate::relyingOnController);
            steps.forEach(step -> write(step, new Reassigner(image, policy), round.update()));
            round.settle(metadata, () -> {
                lookAgain = true;
                onCheckDone();
            });
        });
    }

    private void onCheckDone() {
        looking = false;
        if (lookAgain) scheduleCheck();
    }

    private void write(PlanStep step, Reassigner reassigner, MetadataUpdate update) {
        PlannedPartition planned = step.partition();
        int partition = planned.key.partition();
        if (step instanceof PlanStep.Swap swap) {
            for (PlanStep.Move half : List.of(swap.heavy(), swap.light())) {
                swapped.add(half.partition().key, loop.nowNs());
                write(half, reassigner, update);
            }
        } else if (step instanceof PlanStep.Move move) {
            LOG.info(
                    "Moving {}-{} from {} to {}",
                    planned.topic.name(),
                    partition,
                    planned.state.replicas(),
                    move.target());
            // An operator who has just placed the topic must not be overruled by a plan from before that.
            reassigner.move(update.relyingOnPin(planned.topic), planned.topic, partition, move.target(), move.cause());
        } else if (step instanceof PlanStep.Cancel cancel) {
            LOG.info(
                    "Calling off the move of {}-{} to {}: a broker there is down, draining or out of space",
                    planned.topic.name(),
                    partition,
                    cancel.move().target());
            cancel.move().adding().stream()
                    .filter(planned::cannotBeStoredOn)
                    .forEach(nodeId -> unhealthy.add(nodeId, loop.nowNs()));
            reassigner.cancel(update, planned.topic, partition, cancel.move());
        } else if (step instanceof PlanStep.Lead lead) {
            int leader = lead.order().get(0);
            PartitionState ordered = planned.state.withReplicas(lead.order());
            update.putPartition(planned.key, ordered.leader() == leader ? ordered : ordered.ledBy(leader))
                    .relyingOnBroker(leader)
                    .relyingOnPin(planned.topic);
        }
    }
}
