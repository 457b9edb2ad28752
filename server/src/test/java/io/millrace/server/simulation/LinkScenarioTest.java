package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.MetadataUpdate;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.TieredTopic;
import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.log.partition.PartitionLog;
import io.millrace.server.link.CutOver;
import io.millrace.server.replica.ReplicaTier;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Consumer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(QuietLogs.class)
class LinkScenarioTest {
    private static final int USUAL_SEEDS = 25;

    @Test
    void aLinkLosesNothingUnderRandomFaults() {
        Campaign.totalsOf(Long.getLong("millrace.link.seeds", USUAL_SEEDS), LinkRun::of);
    }

    @Test
    void aTruncatedSourceStopsItsPartitionAndTheCopyIsKept() {
        play(linked -> {
            SourceLog truncated = linked.source.partitions.get(0);
            SourceLog other = linked.source.addPartition();
            awaitCopied(linked, 0);
            truncated.truncate();
            truncated.append(0, 5);
            other.append(0, 5);
            awaitCopied(linked, 1);
            int leader = linked.state(0).leader();
            linked.cluster.machine(leader).crash();
            // From here on the source's log no longer shows that it was truncated.
            truncated.startOffset = truncated.endOffset;
            linked.cluster.run(ofSeconds(3));

            assertThat(linked.log(linked.state(0).leader(), 0).endOffset()).isEqualTo(6);
            assertThat(linked.status().lag()).isEmpty();
            assertThat(linked.status().findings())
                    .extracting(LinkFinding::message)
                    .anyMatch(message -> message.contains(
                            "linked-0 has stopped. The source has lost or replaced its records from offset 3"));
        });
    }

    @Test
    void aGapThatWasCommittedSurvivesAPowerCut() {
        play(linked -> {
            awaitCopied(linked, 0);
            // A log that has no checkpoint yet takes any gap.
            linked.cluster.run(ofSeconds(6));
            SourceLog log = linked.source.partitions.get(0);
            log.append(0, 3);
            log.append(0, 3);
            log.compact(batch -> batch.baseOffset() == 6);
            awaitCopied(linked, 0);
            linked.source.isUp = false;
            linked.cluster.machines.forEach(Machine::cutPower);
            new Progress(linked.cluster).awaitRecovery();

            linked.checkReplicasAgree();
        });
    }

    @Test
    void aReplicaThatImportedMoreThanTheLeaderOfAFailoverIsCut() {
        play(linked -> {
            awaitCopied(linked, 0);
            Cluster cluster = linked.cluster;
            int ahead = linked.state(0).leader();
            List<Gate> links = cluster.machines.stream()
                    .map(machine -> cluster.network.link(ahead, machine.nodeId).gate)
                    .toList();
            links.forEach(Gate::close);
            linked.source.partitions.get(0).append(0, 1);
            Progress.await(
                    cluster,
                    () -> Optional.of("nothing is imported")
                            .filter(why -> linked.log(ahead, 0).endOffset() == 6));
            linked.source.isUp = false;
            cluster.machine(ahead).crash();
            Progress.await(
                    cluster,
                    () -> Optional.of("no other broker leads")
                            .filter(why -> linked.state(0).leader() == ahead));
            links.forEach(Gate::open);
            linked.failOver();
            assertThat(linked.write(0, 0, 0)).isEqualTo(6);
            new Progress(cluster).awaitRecovery();

            linked.checkReplicasAgree();
        });
    }

    @Test
    void theProducersThatAReplicaRemembersDoNotGrowWithTheCopy() {
        play(linked -> {
            SourceLog log = linked.source.partitions.get(0);
            log.appendInTransaction(1, 1);
            for (int producerId = 2; producerId < 300; producerId++) log.append(producerId, 1);
            awaitCopied(linked, 0);

            for (int nodeId : linked.state(0).replicas())
                assertThat(linked.log(nodeId, 0).producers())
                        .hasSizeLessThan(20)
                        .anyMatch(producer -> producer.transactionFirstOffset() == 6);
        });
    }

    @Test
    void aReplicaThatNeverSawAnAbortedTransactionForgetsItsProducerToo() {
        play(linked -> {
            SourceLog log = linked.source.partitions.get(0);
            log.appendInTransaction(1, 1);
            awaitCopied(linked, 0);
            Machine away = linked.cluster.machine(linked.state(0).replicas().get(2));
            away.crash();
            log.appendInTransaction(3, 1);
            log.append(0, 1);
            log.append(0, 1);
            awaitCopied(linked, 0);
            log.startOffset = 9;
            linked.cluster.run(ofSeconds(1));
            new Progress(linked.cluster).awaitRecovery();

            linked.failOver();

            linked.cluster.run(ofSeconds(1));
            linked.checkReplicasAgree();
            assertThat(linked.log(away.nodeId, 0).producers()).isEmpty();
        });
    }

    @Test
    void anOffsetThatABrokerWithAFastClockCopiedIsReplaced() {
        play(linked -> {
            linked.source.commits.put(0, 2L);
            linked.cluster.run(ofSeconds(5));
            assertThat(linked.importOffset(3, linked.cluster.time.nowEpochMs() + 3_600_000))
                    .isEqualTo(Errors.NONE);
            linked.source.commits.put(0, 6L);

            linked.promote();

            assertThat(linked.groupOffsets().values()).containsExactly(6L);
        });
    }

    @Test
    void anOffsetThatWasReadBeforeTheStoredOneIsRefused() {
        play(linked -> {
            long earlierMs = linked.cluster.time.nowEpochMs() - 1000;
            linked.source.commits.put(0, 6L);
            linked.cluster.run(ofSeconds(5));

            assertThat(linked.importOffset(3, earlierMs)).isEqualTo(Errors.INVALID_UPDATE_VERSION);
            assertThat(linked.groupOffsets().values()).containsExactly(6L);
        });
    }

    @Test
    void promoteSaysSoIfItCannotLookForLateWrites() {
        play(linked -> {
            linked.source.beforeRequest = request -> linked.source.isUp = !linked.isCutOver();

            assertThat(linked.promote().findings())
                    .extracting(LinkFinding::message)
                    .anyMatch(message -> message.contains("not known whether linked was written to"));
        });
    }

    @Test
    void promoteReportsAWriteThatCameDuringTheCutOver() {
        play(linked -> {
            linked.source.beforeRequest = request -> {
                if (linked.isCutOver()) linked.source.partitions.get(0).append(0, 1);
            };

            CutOver.Result result = linked.promote();

            assertThat(result.isSourceWritten()).isTrue();
            assertThat(result.findings())
                    .extracting(LinkFinding::message)
                    .anyMatch(message -> message.contains("Its records from offset 6 on"));
        });
    }

    @Test
    void aSourceThatHasNoScramIsCopied() {
        play(linked -> {
            linked.source.unserved.add(ApiKeys.DESCRIBE_USER_SCRAM_CREDENTIALS);
            interrupt(linked, () -> {});

            assertThat(linked.promote().findings()).isEmpty();
        });
    }

    @Test
    void aTopicThatWasCreatedAgainWhileTheSourceWasAwayIsNotFetched() {
        play(linked -> {
            awaitCopied(linked, 0);
            interrupt(linked, () -> {
                linked.source.topicId = new Uuid(8, 8);
                linked.source.metadataDelayMs = 800;
                linked.source.partitions.get(0).append(0, 3);
            });

            assertThat(linked.committedEnd(0)).isEqualTo(6);
        });
    }

    @Test
    void theFirstWriteEndsATransactionThatTheLeaderNeverSaw() {
        failOverPastADeletedTransaction(source -> source.append(0, 2));
    }

    @Test
    void theLastAbortMarkerEndsATransactionThatTheLeaderNeverSaw() {
        failOverPastADeletedTransaction(source -> source.appendInTransaction(3, 2));
    }

    private static void failOverPastADeletedTransaction(Consumer<SourceLog> nextWrite) {
        play(linked -> {
            SourceLog source = linked.source.partitions.get(0);
            List<Integer> replicas = linked.state(0).replicas();
            Machine first = linked.cluster.machine(replicas.get(0));
            Machine next = linked.cluster.machine(replicas.get(1));
            awaitCopied(linked, 0);
            next.crash();
            source.appendInTransaction(1, 2);
            awaitCopied(linked, 0);
            source.startOffset = source.endOffset;
            nextWrite.accept(source);
            linked.cluster.run(ofSeconds(3));
            next.start();
            new Progress(linked.cluster).awaitRecovery();
            first.crash();
            linked.cluster.run(ofSeconds(3));
            first.start();
            assertThat(linked.state(0).leader()).isEqualTo(next.nodeId);

            linked.failOver();
            linked.write(0, 2, 0);

            new Progress(linked.cluster).awaitRecovery();
            linked.checkReplicasAgree();
        });
    }

    @Test
    void aLeaderThatSkippedToTheSourcesStartAloneCopiesWhatItsSuccessorWrote() {
        play(linked -> {
            SourceLog source = linked.source.partitions.get(0);
            awaitCopied(linked, 0);
            Machine first = linked.cluster.machine(linked.state(0).leader());
            PartitionLog firstLog = linked.log(first.nodeId, 0);
            List<Gate> replies = followersOf(linked).stream()
                    .map(follower -> linked.cluster.network.link(first.nodeId, follower.nodeId).gate)
                    .toList();
            replies.forEach(Gate::close);
            source.append(0, 3);
            source.startOffset = source.endOffset;
            assertThat(linked.cluster.runUntil(() -> firstLog.startOffset() == 9, ofSeconds(1)))
                    .isTrue();
            first.crash();
            linked.source.isUp = false;
            linked.cluster.run(ofSeconds(3));
            linked.failOver();
            assertThat(linked.write(0, 2, 0)).isEqualTo(6);
            for (int sequence = 1; sequence < 5; sequence++) linked.write(0, 2, sequence);

            replies.forEach(Gate::open);
            first.start();
            new Progress(linked.cluster).awaitRecovery();
            assertThat(linked.log(first.nodeId, 0).startOffset()).isZero();
        });
    }

    /** A replica that is elected later would end before the offsets that consumers and groups had been given. */
    @Test
    void aLeaderWithoutItsFollowersDoesNotSkipToTheSourcesStart() {
        play(linked -> {
            SourceLog source = linked.source.partitions.get(0);
            awaitCopied(linked, 0);
            int leader = linked.state(0).leader();
            List<Machine> followers = followersOf(linked);
            followers.forEach(Machine::crash);
            interrupt(linked, () -> {
                source.append(0, 3);
                source.append(0, 3);
                source.startOffset = 10;
            });
            assertThat(linked.log(leader, 0).highWatermark()).isEqualTo(6);

            followers.forEach(Machine::start);
            awaitCopied(linked, 0);
        });
    }

    @Test
    void aPromotedTopicThatIsDeletedIsNotCopiedAgain() {
        play(linked -> {
            linked.promoteTheTopic();
            Topic topic = linked.topic();

            var deleted = linked.cluster
                    .processes()
                    .get(0)
                    .node
                    .metadata()
                    .update(image ->
                            new MetadataUpdate(image).deleteTopic(topic).yielding(true));
            linked.cluster.run(ofSeconds(5));

            assertThat(deleted).isCompletedWithValue(true);
            assertThat(linked.cluster.ledger.stored().topic(SimulatedSource.TOPIC))
                    .isEmpty();
        });
    }

    /** Takes the source away for a while, and changes it meanwhile. */
    private static void interrupt(LinkedCluster linked, Runnable change) {
        linked.source.isUp = false;
        linked.cluster.run(ofSeconds(7));
        change.run();
        linked.source.isUp = true;
        linked.cluster.run(ofSeconds(3));
    }

    /** The source has one partition, with two batches of three records. */
    @Test
    void aTieredCopyOfBatchesWithoutLeaderEpochsKeepsItsFollowersAndSurvivesAnElection() {
        var cluster = new Cluster(new Random(1), new Profile(3, ofSeconds(2), ofSeconds(1), 1, 1 << 20, false, false));
        cluster.bucket.isGiven = true;
        SourceLog log = cluster.source.addPartition();
        log.stampsEpochs = false;
        var linked = new LinkedCluster(cluster);
        cluster.narrate("The scenario", () -> {
            log.append(0, 3);
            linked.start();
            awaitCopied(linked, 0);
            Topic tiered = TopicRules.with(linked.topic(), TieredTopic.SETTING, true);
            var changed = cluster.processes()
                    .get(0)
                    .node
                    .metadata()
                    .update(image -> new MetadataUpdate(image).putTopic(tiered).yielding(true));
            cluster.runUntil(changed::isDone, ofSeconds(5));
            for (int batch = 0; batch < 20; batch++) log.append(0, 3);
            awaitCopied(linked, 0);
            cluster.run(ofSeconds(2));
            assertThat(ReplicaTier.of(cluster.ledger.stored(), new TopicIdPartition(tiered.id(), 0))
                            .hasRecords())
                    .isTrue();

            cluster.machine(linked.state(0).leader()).crash();
            log.append(0, 3);
            awaitCopied(linked, 0);
        });
    }

    private static void play(Consumer<LinkedCluster> script) {
        var cluster = new Cluster(new Random(1), new Profile(3, ofSeconds(2), ofSeconds(1), 1, 1 << 20, false, false));
        SourceLog log = cluster.source.addPartition();
        log.append(0, 3);
        log.append(0, 3);
        var linked = new LinkedCluster(cluster);
        cluster.narrate("The scenario", () -> {
            linked.start();
            script.accept(linked);
        });
    }

    private static List<Machine> followersOf(LinkedCluster linked) {
        int leader = linked.state(0).leader();
        return linked.cluster.machines.stream()
                .filter(machine -> machine.nodeId != leader)
                .toList();
    }

    private static void awaitCopied(LinkedCluster linked, int partition) {
        long endOffset = linked.source.partitions.get(partition).endOffset;
        if (!linked.cluster.runUntil(() -> linked.committedEnd(partition) == endOffset, ofSeconds(15), ofMillis(1)))
            throw new Violation("No progress: partition %d is not copied", partition);
    }
}
