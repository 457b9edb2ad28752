package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static io.millrace.server.simulation.Scenario.CONTROLLER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.LeadershipCheck;
import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.record.Feature;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.Keys;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Races between the controller, which writes a partition's block, and those who write its own key. */
@ExtendWith(QuietLogs.class)
class BlockScenarioTest {
    @Test
    void anElectionDoesNotCountOnceItsCandidateHasLeftTheIsr() {
        Scenario.play(s -> {
            Gate ofController = s.broker(CONTROLLER).store.commits;
            s.hold(ofController, s.link(A, B));
            s.revokeLease(A);
            s.await("the controller to elect B", ofController::isHolding);
            s.append();
            s.awaitIsr(A, C);
            s.commit();
            s.release(ofController);
            s.await("the election to be written", () -> hasBlock(s));
            s.pass(ofMillis(100));
        });
    }

    @Test
    void aLeaderThatABlockReplacedCannotChangeTheIsr() {
        Scenario.play(s -> {
            StoreLink ofA = s.broker(A).store;
            s.hold(ofA.commits, ofA.notifications, s.link(A, C));
            s.append();
            s.pass(ofSeconds(2)); // A proposes dropping C
            replaceA(s);
            s.release(ofA.commits);
            s.pass(ofMillis(100));
        });
    }

    @Test
    void aLeaderThatABlockReplacedIsNotConfirmed() {
        Scenario.play(s -> {
            s.hold(s.broker(A).store.notifications);
            replaceA(s);
            CompletableFuture<Boolean> confirmed = confirmA(s);
            s.pass(ofSeconds(1));

            assertThat(confirmed).isNotDone();
        });
    }

    @Test
    void aLateWriteOfAnEarlierReleaseIsNotOverriddenByABlock() {
        Scenario.playBeforeUpgrade(List.of(CONTROLLER), s -> {
            BrokerProcess earlier = s.broker(CONTROLLER);
            s.hold(earlier.store.commits);
            CompletableFuture<Boolean> late = earlier.node
                    .metadata()
                    .update(image -> new MetadataUpdate(image)
                            .putPartition(s.history().key, s.state().ledBy(C))
                            .yielding(true));
            s.pass(ofMillis(10));
            s.stage(!late.isDone(), "the write to be held");
            s.machine(CONTROLLER).crash();
            s.machine(CONTROLLER).isUpgraded = true;
            s.machine(CONTROLLER).start();
            s.await("the feature", () -> s.stored().isEnabled(Feature.PARTITION_BLOCKS));
            s.pass(ofMillis(100));
            Gate[] writes = s.cluster.processes().stream()
                    .map(process -> process.store.commits)
                    .toArray(Gate[]::new);
            int leaving = s.stored().controllerId().orElseThrow() == A ? B : A;
            s.hold(writes);
            s.revokeLease(leaving);
            s.pass(ofMillis(100));
            s.release(earlier.store.commits);
            s.pass(ofMillis(100));
            s.release(writes);
            s.await("the controller's write", () -> hasBlock(s));
        });
    }

    @Test
    void aLeaderOfAnEarlierReleaseIsReplacedUnderItsOwnKey() {
        Scenario.playBeforeUpgrade(List.of(CONTROLLER, A), s -> {
            s.hold(s.broker(A).store.commits);
            s.stopCleanly(CONTROLLER);
            s.machine(CONTROLLER).isUpgraded = true;
            s.machine(CONTROLLER).start();
            s.awaitAdmission(CONTROLLER);
            s.release(s.broker(A).store.commits);
            s.pass(ofMillis(300));
            s.hold(s.broker(A).store.notifications);
            s.change(image -> new MetadataUpdate(image).raiseFeatures(FeatureLevels.SUPPORTED));
            s.pass(ofMillis(300));
            s.revokeLease(A);
            s.await("B to lead", () -> s.state().leader() == B);
            CompletableFuture<Boolean> confirmed = confirmA(s);
            s.pass(ofSeconds(1));

            assertThat(confirmed).isNotDone();
        });
    }

    private static void replaceA(Scenario s) {
        s.revokeLease(A);
        s.await(
                "B to lead",
                () -> s.broker(B)
                                .image()
                                .partition(s.history().key)
                                .orElseThrow()
                                .leader()
                        == B);
        s.stage(hasBlock(s), "the election to be in a block");
        s.commit();
    }

    private static CompletableFuture<Boolean> confirmA(Scenario s) {
        return LeadershipCheck.isCurrent(s.broker(A).node.metadata(), s.history().key, 0);
    }

    private static boolean hasBlock(Scenario s) {
        return s.stored().entries.containsKey(Keys.block(s.history().key));
    }
}
