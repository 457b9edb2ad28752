package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.DiskFile;
import io.millrace.server.api.topic.TopicRestore;
import io.millrace.server.common.TierStatus;
import io.millrace.server.node.Node;
import io.millrace.server.replica.Acks;
import io.millrace.server.replica.ReplicaTier;
import io.millrace.server.replica.tier.BucketCatalog;
import io.millrace.server.replica.tier.BucketJobs;
import io.millrace.server.replica.tier.BucketOwners;
import io.millrace.server.replica.tier.RemoteTopic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Races around remote storage. A segment holds about ten records, and none stays local once it is uploaded. */
@ExtendWith(QuietLogs.class)
class TierScenarioTest {
    @Test
    void aDeposedLeaderCannotCommitItsUpload() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            s.hold(s.cluster.bucket.jobs);
            fill(s);
            s.hold(s.broker(A).store.commits, s.broker(A).store.notifications);
            s.release(s.cluster.bucket.jobs);
            s.pass(ofSeconds(1));
            s.cluster.bucket.outages++;
            s.elect(B);
            s.release(s.broker(A).store.commits);
            s.pass(ofSeconds(1));
            s.cluster.bucket.outages--;
        });
    }

    @Test
    void aWipedReplicaCopiesOnlyTheTailAndKnowsTheProducersBeforeIt() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, -1);
            RecordBatch early =
                    s.cluster.ledger.newBatch(s.history(), 1).encode(new BatchBuilder().idempotent(7, (short) 0, 0));
            var requests = new Requests(s.cluster);
            s.<Requests.Answer>ask(answer -> requests.produce(A, s.history().key, early, Acks.ALL, answer));
            fillAndUpload(s);
            s.machine(C).wipe();
            s.awaitIsr(A, B);
            s.machine(C).start();
            s.awaitIsr(A, B, C);
            assertThat(s.log(C).startOffset()).isEqualTo(tier(s).endOffset()).isPositive();
            assertThat(s.log(A).startOffset()).isZero();

            s.stopCleanly(C);
            s.machine(C).start();
            s.awaitAdmission(C);
            s.awaitIsr(A, B, C);
            s.elect(C);
            Requests.Answer repeat = s.ask(answer -> requests.produce(C, s.history().key, early, Acks.ALL, answer));
            assertThat(repeat).isEqualTo(new Requests.Answer(Errors.NONE, 0));
        });
    }

    @Test
    void aFollowerJoinsALeaderThatHasLostTheEpochsOfItsUploadedRecords() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            s.cluster.bucket.outages++;
            s.stopCleanly(C);
            s.commit();
            s.stopCleanly(A);
            Path checkpoint = s.machine(A).path().resolve(s.history() + "/checkpoint");
            unchecked(() -> {
                try (DiskFile file = s.machine(A).disk.open(checkpoint)) {
                    file.truncate(file.size() - 1);
                }
                return checkpoint;
            });
            s.machine(A).start();
            s.awaitAdmission(A);
            s.awaitIsr(A, B);
            s.elect(A);
            s.stage(s.log(A).epochAt(tier(s).endOffset() - 1) < 0, "A has no epoch before its log start");

            s.machine(C).start();
            s.awaitIsr(A, B, C);
            s.cluster.bucket.outages--;
        });
    }

    /** KAFKA-15241. */
    @Test
    void theBucketWinsOverALeaderThatWasElectedUncleanly() {
        Scenario.playTiered(s -> {
            s.commit();
            s.hold(s.link(A, C));
            s.append();
            s.awaitIsr(A, B);
            fillAndUpload(s);
            long tieredEnd = tier(s).endOffset();
            s.cluster.bucket.outages++;
            s.electUncleanly(C);
            s.pass(ofSeconds(1));
            assertThat(s.write(Acks.LEADER).error()).isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
            s.cluster.bucket.outages--;
            s.await("C to lead", () -> s.replica(C).orElseThrow().leaderIfAny() != null);
            assertThat(s.write(Acks.LEADER).offset()).isEqualTo(tieredEnd);
            assertThat(readFirst(s, C).offset()).isPositive();
        });
    }

    /** KAFKA-15351 and KAFKA-16452. */
    @Test
    void theLogStartSurvivesABlackoutOfEveryReplica() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            List.of(A, B, C).forEach(nodeId -> s.machine(nodeId).cutPower());
            List.of(A, B, C).forEach(nodeId -> s.machine(nodeId).start());
            new Progress(s.cluster).awaitRecovery();
            assertThat(s.log(s.state().leader()).startOffset()).isPositive();
            assertThat(s.replica(s.state().leader()).orElseThrow().logStartOffset())
                    .isZero();
            s.commit();
        });
    }

    @Test
    void inAnOutageWritesGoOnNothingLocalGoesAndRemoteReadsFailRetriably() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            s.cluster.bucket.outages++;
            long tieredEnd = tier(s).endOffset();
            fill(s);
            s.pass(ofSeconds(3));
            assertThat(s.log(A).startOffset()).isEqualTo(tieredEnd);
            assertThat(s.fetch(A, tieredEnd).offset()).isGreaterThan(tieredEnd);
            assertThat(readFirst(s, A).error()).isEqualTo(Errors.KAFKA_STORAGE_ERROR);
            TierStatus status = s.replica(A).orElseThrow().tierStatus(tier(s));
            assertThat(status.lagBytes()).isPositive();
            assertThat(status.lastError()).contains("bucket");
            s.cluster.bucket.outages--;
        });
    }

    /** KAFKA-19952, and then Redpanda's 8945. */
    @Test
    void retentionFreesTheDiskInAnOutageAndUploadsResumeAfterIt() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            s.cluster.bucket.outages++;
            long tieredEnd = tier(s).endOffset();
            s.tune(TopicRules.RETENTION_BYTES, 800);
            fill(s);
            s.pass(ofSeconds(2));
            assertThat(s.log(B).startOffset()).isGreaterThan(tieredEnd);
            assertThat(tier(s).hasRecords()).isFalse();
            s.tune(TopicRules.RETENTION_BYTES, 1 << 20);
            s.cluster.bucket.outages--;
            fillAndUpload(s);
            assertThat(tier(s).hasRecords()).isTrue();
        });
    }

    /** KAFKA-17062. */
    @Test
    void failedUploadsDoNotCountTowardRetention() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.RETENTION_BYTES, 100_000);
            s.cluster.bucket.flakiness++;
            for (int round = 0; round < 3; round++) fill(s);
            s.pass(ofSeconds(10));
            s.cluster.bucket.flakiness--;
            fillAndUpload(s);
            assertThat(tier(s).startOffset()).isZero();
        });
    }

    /** Redpanda's 27984. */
    @Test
    void recordsDeletedWithinAnOldPageStayDeleted() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            fillAndUpload(s);
            s.stage(s.cluster.bucket.objects.keySet().stream().anyMatch(key -> key.contains("/pages/")), "a page");
            s.cluster.bucket.outages++;
            Requests.Answer deleted =
                    s.ask(answer -> new Requests(s.cluster).deleteRecords(A, s.history().key, 25, answer));
            assertThat(deleted.error()).isEqualTo(Errors.NONE);
            s.elect(B);
            s.cluster.bucket.outages--;
            fillAndUpload(s);
            assertThat(s.fetch(B, 24).error()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
            assertThat(tier(s).stored().startOffset()).isEqualTo(25);
        });
    }

    @Test
    void theBucketLearnsOfADeletionBeforeTheUploadsThatAnOutageHeldUp() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            long tieredEnd = tier(s).endOffset();
            s.cluster.bucket.outages++;
            fill(s);
            s.<Requests.Answer>ask(answer -> new Requests(s.cluster).deleteRecords(A, s.history().key, 25, answer));
            s.pass(ofSeconds(5));

            s.cluster.bucket.outages--;
            s.await("the bucket to have the new start", () -> tier(s).stored().startOffset() == 25);

            assertThat(tier(s).endOffset()).isEqualTo(tieredEnd);
        });
    }

    @Test
    void aLeaderThatStartsPastTheTieredEndMovesTheLogStartAndLeavesNoGap() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, -1);
            fillAndUpload(s);
            s.machine(C).wipe();
            s.awaitIsr(A, B);
            s.machine(C).start();
            s.awaitIsr(A, B, C);
            long startOfC = s.log(C).startOffset();
            s.tune(TieredTopic.SETTING, false);
            s.hold(s.cluster.bucket.jobs);
            s.tune(TieredTopic.SETTING, true);
            s.release(s.cluster.bucket.jobs);
            s.await("A's first upload", () -> tier(s).hasRecords());
            s.cluster.bucket.outages++;
            s.elect(C);
            s.stage(tier(s).endOffset() < startOfC, "C to start past the tiered end");

            s.cluster.bucket.outages--;
            fillAndUpload(s);

            assertThat(tier(s).stored().startOffset()).isEqualTo(startOfC);
            assertThat(s.fetch(C, startOfC - 1).error()).isEqualTo(Errors.OFFSET_OUT_OF_RANGE);
        });
    }

    /** Redpanda's 1791 and 8959. */
    @Test
    void aNewLeaderWithOtherSegmentsUploadsWhatTheLastOneDidNotCommit() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, -1);
            for (int record = 0; record < 5; record++) s.commit();
            s.hold(s.cluster.bucket.jobs);
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, 0);
            s.hold(s.broker(B).diskLoop.gate);
            s.pass(ofSeconds(1));
            s.tune(TopicRules.LOCAL_RETENTION_BYTES, -1);
            s.release(s.broker(B).diskLoop.gate, s.cluster.bucket.jobs);
            s.await("A's short segment to be uploaded", () -> tier(s).endOffset() == 5);
            s.hold(s.broker(A).store.commits);
            fill(s);
            s.elect(B);
            s.machine(A).crash();
            s.stage(
                    s.log(B).tiered().sizeBytesFrom(5) < s.log(B).sizeBytes() - 500,
                    "B's first segment to go past the tiered end");
            s.await(
                    "B to upload",
                    () -> s.log(B).tiered().nextUpload(tier(s).endOffset()).isEmpty());
            assertThat(tier(s).endOffset()).isGreaterThan(25);
        });
    }

    @Test
    void aRestoreGetsTheSettingsThatWerePutBackAfterAWriteThatSeemedToFail() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.RETENTION_BYTES, 1 << 20);
            fillAndUpload(s);
            s.cluster.bucket.losesAnswers = true;
            s.tune(TopicRules.RETENTION_BYTES, 1 << 19);
            s.await("the write to land", () -> describedRetention(s) == 1 << 19);
            s.tune(TopicRules.RETENTION_BYTES, 1 << 20);
            s.cluster.bucket.losesAnswers = false;
            s.pass(ofSeconds(5));

            assertThat(describedRetention(s)).isEqualTo(1 << 20);
        });
    }

    @Test
    void aRestoreGetsTheSettingsThatWerePutBackUnderAFormerLeader() {
        Scenario.playTiered(s -> {
            s.tune(TopicRules.RETENTION_BYTES, 1 << 20);
            fillAndUpload(s);
            s.elect(B);
            s.tune(TopicRules.RETENTION_BYTES, 1 << 19);
            s.await("B to describe the topic", () -> describedRetention(s) == 1 << 19);
            s.cluster.bucket.outages++;
            s.tune(TopicRules.RETENTION_BYTES, 1 << 20);
            s.elect(A);
            s.cluster.bucket.outages--;
            s.pass(ofSeconds(5));

            assertThat(describedRetention(s)).isEqualTo(1 << 20);
        });
    }

    @Test
    void aClusterCannotTakeBackABucketThatAnotherHasRestoredFrom() {
        Scenario.playTiered(s -> {
            fillAndUpload(s);
            var owners = new BucketOwners(s.cluster.bucket);
            var successor = new BucketOwners.Claim(1, new UUID(7, 7));
            unchecked(() -> {
                owners.write(successor, new BucketOwners.Owner("successor", 0));
                return successor;
            });
            Node node = s.broker(A).node;
            var wish = new TopicRestore.Wish(0, Map.of(), /* isDryRun= */ false, /* isForced= */ true);
            var restored = new TopicRestore(node.tiers(), node.metadata(), null, described(s), wish).run();
            s.await("the restore to end", restored::isDone);

            assertThat(unchecked(owners::highest)).containsExactly(successor);
            assertThatThrownBy(restored::join).hasMessageContaining("Restore on a new cluster");
            s.cluster
                    .bucket
                    .objects
                    .keySet()
                    .removeIf(key -> key.endsWith(successor.token().toString()));
        });
    }

    private static RemoteTopic described(Scenario s) {
        var catalog = new BucketCatalog(s.cluster.bucket.sound);
        return unchecked(() -> catalog.find(tier(s).topic().tierId())).orElseThrow();
    }

    private static long describedRetention(Scenario s) {
        return Long.parseLong(described(s).configs().get(TopicRules.RETENTION_BYTES));
    }

    private static <T> T unchecked(BucketJobs.Job<T> job) {
        return BucketJobs.run(Runnable::run, job).join();
    }

    private static ReplicaTier tier(Scenario s) {
        return ReplicaTier.of(s.stored(), s.history().key);
    }

    private static void fill(Scenario s) {
        for (int record = 0; record < 35; record++) s.commit();
    }

    private static void fillAndUpload(Scenario s) {
        fill(s);
        s.pass(ofSeconds(1));
        s.await(
                "the uploads to end",
                () -> s.log(s.state().leader())
                        .tiered()
                        .nextUpload(tier(s).endOffset())
                        .isEmpty());
        s.pass(ofSeconds(1));
    }

    /** Asks until it gets records or an error. */
    private static Requests.Answer readFirst(Scenario s, int nodeId) {
        for (int attempt = 0; attempt < 50; attempt++) {
            Requests.Answer answer = s.fetch(nodeId, 0);
            if (!answer.succeeded() || answer.offset() > 0) return answer;
        }
        throw new Violation("A read of the bucket never ends");
    }
}
