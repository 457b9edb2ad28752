package io.millrace.log.partition;

import static io.millrace.log.partition.LogFixture.ID;
import static io.millrace.log.partition.LogFixture.OTHER_ROOT;
import static io.millrace.log.partition.LogFixture.ROOT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.disk.DiskTask;
import io.millrace.log.disk.SimulatedDisk;
import io.millrace.log.journal.JournalLimits;
import io.millrace.log.journal.SyncJournal;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.model.OffsetOutOfRange;
import io.millrace.log.segment.DamagedFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@link LogSimulationTest} mixes moves with truncation, retention, compaction and transactions. */
class LogMoveTest {
    private static final int SEEDS = Boolean.getBoolean("millrace.long") ? 40 : 3;
    private static final int MIB = 1 << 20;

    private final SimulatedDisk target = new SimulatedDisk(1);
    private LogFixture story;

    enum Crash {
        KILL,
        POWER_CUT,
        /** The start after the kill is cut short too. */
        KILL_THEN_POWER_CUT
    }

    @ParameterizedTest
    @EnumSource
    void aCrashAtAnyOperationLosesNothingAndTheMoveResumes(Crash crash) throws IOException {
        for (int seed = 0; seed < SEEDS; seed++) {
            for (int operation = 0; crashAt(operation, crash, seed); operation++)
                assertThat(operation).isLessThan(1000);
        }
    }

    @Test
    void anAppendDuringAnyWriteOfTheCopySurvivesAKill() throws IOException, InterruptedException {
        begin(LogFixture.small(), target);
        Thread mover = Thread.currentThread();
        List<Thread> appenders = new ArrayList<>();
        target.duringWrites(() -> {
            if (!Thread.currentThread().equals(mover)) return;
            var appender = new Thread(() -> attempt(() -> story.append("k=v")));
            appenders.add(appender);
            appender.start();
            while (appender.isAlive() && appender.getState() != Thread.State.BLOCKED) Thread.onSpinWait();
        });

        finishMove();

        for (Thread appender : appenders) appender.join();
        target.duringWrites(() -> {});
        target.processCrash();
        story.disk.processCrash();
        story.open();
        assertThat(story.directory.path()).isEqualTo(OTHER_ROOT);
        assertThat(story.records()).hasSize(23 + appenders.size());
    }

    @Test
    void aPowerCutAfterTheStartThatFinishedAMoveLosesNothing() throws IOException {
        for (int seed = 0; seed < 8; seed++) {
            for (int operation = 0; ; operation++) {
                story = new LogFixture(LogFixture.small(), new SplittableRandom(seed).nextLong());
                story.addDirectory(story.disk);
                story.appendMany(3);
                // With nothing to replay, recovery does not sync the new folder for reasons of its own.
                story.checkpoint();
                story.startMove(OTHER_ROOT);
                story.disk.failAfter(operation);
                finishMove();
                if (!story.disk.hasStopped()) break;
                story.disk.processCrash();
                story.open();

                story.powerCut();

                assertThat(story.records()).isEqualTo(writtenUpTo(3));
            }
        }
    }

    @Test
    void aStepEndsIfTheLogIsTruncatedUnderItAndTakesAShorterBatch() throws IOException {
        begin(LogFixture.small(), target);
        story.append("a=1", "b=1", "c=1");
        var syncs = new AtomicInteger();
        target.duringSyncs(() -> {
            assertThat(syncs.incrementAndGet()).isLessThan(100);
            if (syncs.get() > 1) return;
            attempt(() -> story.log.truncateTo(23));
            story.epoch++;
            attempt(() -> story.appendMany(1));
        });

        finishMove();

        assertThat(story.directory.path()).isEqualTo(OTHER_ROOT);
        assertThat(story.records()).isEqualTo(writtenUpTo(24));
    }

    @Test
    void whileEitherDiskIsMissingAtMostOneFolderIsServedAndItIsWhole() throws IOException {
        for (int operation = 0; moveUntil(operation, operation); operation++) {
            List<String> appended = writtenUpTo(story.log.endOffset());
            story.disk.processCrash();
            int served = 0;
            for (Path root : List.of(OTHER_ROOT, ROOT)) {
                story.openOnly(root);
                for (PartitionLog found : story.logs.logs()) {
                    story.log = found;
                    assertThat(story.records()).as("at operation %d", operation).isEqualTo(appended);
                    served++;
                }
                story.logs.close();
            }
            assertThat(served).isLessThan(2);
            story.open();
            finishMove();
            assertThat(story.records()).isEqualTo(appended);
            assertOnlyIn(OTHER_ROOT, story.disk);
        }
    }

    @Test
    void aTargetThatFailsAtAnyOperationLeavesTheSourceServingUnlessTheMoveWasCommitted() throws IOException {
        int abandoned = 0;
        for (int operation = 0; ; operation++) {
            var failing = new SimulatedDisk(operation);
            begin(LogFixture.small(), failing);
            failing.failAfter(operation);
            finishMove();
            if (!failing.hasStopped()) break;
            if (story.directory.path().equals(ROOT)) {
                abandoned++;
                story.appendMany(3);
                story.log.sync();
            }
            long endOffset = story.log.endOffset();
            failing.powerCut();
            story.powerCut();
            assertThat(story.records()).isEqualTo(writtenUpTo(endOffset));
        }
        assertThat(abandoned).isGreaterThan(20);
    }

    @Test
    void aSourceThatFailsAtAnyOperationLosesNothing() throws IOException {
        for (int operation = 0; ; operation++) {
            var sound = new SimulatedDisk(operation);
            begin(LogFixture.small(), sound);
            story.log.sync();
            story.disk.failAfter(operation);
            finishMove();
            if (!story.disk.hasStopped()) break;
            if (story.directory.path().equals(OTHER_ROOT)) {
                story.appendMany(3);
                story.log.sync();
            }
            long endOffset = story.log.endOffset();
            sound.powerCut();
            story.powerCut();
            assertThat(story.records()).isEqualTo(writtenUpTo(endOffset));
        }
    }

    @Test
    void aTargetThatFillsUpIsLeftOnlineAndEmpty() throws IOException {
        begin(LogFixture.small(), target);
        story.stepMove(500);
        target.duringSyncs(() -> target.capacityBytes(target.usedBytes()));

        finishMove();

        story.appendMany(1);
        assertThat(story.failures).isEmpty();
        assertOnlyIn(ROOT, target);
    }

    @Test
    void aLogThatWillNotFitIsNotCopiedAtAll() throws IOException {
        begin(LogFixture.small(), target);
        target.capacityBytes(8 * MIB + story.log.sizeBytes() - 1);

        assertThat(finishMove()).isZero();

        assertOnlyIn(ROOT, target);
    }

    @Test
    void aLogMovesOffAFullDiskAndTakesWritesAgain() throws IOException {
        begin(LogFixture.small(), target);
        story.disk.capacityBytes(0);
        assertThatThrownBy(() -> story.appendMany(1)).hasMessageContaining("No space");

        finishMove();

        assertThat(story.logs.unhealthy()).isEmpty();
        story.appendMany(1);
        assertOnlyIn(OTHER_ROOT, target);
    }

    @Test
    void damageThatTheCopyFindsIsReportedAndEndsTheMove() throws IOException {
        begin(LogFixture.small(), target);
        story.flipByte(story.files(".log").get(1), 70, 1);

        finishMove();

        assertThat(story.logs.unhealthy()).containsExactly(ID);
        assertOnlyIn(ROOT, target);
        assertThatThrownBy(() -> story.startMove(OTHER_ROOT)).isInstanceOf(DamagedFile.class);
    }

    @Test
    void aSyncThatWaitsInTheOldDisksJournalIsNotAnsweredFromThere() throws IOException {
        for (int seed = 0; seed < 10; seed++) {
            var other = new SimulatedDisk(new SplittableRandom(seed).nextLong());
            begin(LogFixture.small().segmentBytes(MIB), other);
            Queue<Runnable> oldRounds = new ArrayDeque<>();
            startJournal(0, oldRounds::add);
            startJournal(1, Runnable::run);
            appendAndSync();
            appendAndSync();
            assertThat(oldRounds).hasSize(1);
            finishMove();
            appendAndSync();
            story.appendMany(1);

            oldRounds.remove().run();

            long syncedOffset = story.log.syncedOffset();
            other.powerCut();
            story.powerCut();
            assertThat(story.log.endOffset()).isGreaterThanOrEqualTo(syncedOffset);
        }
    }

    @Test
    void aCancelledMoveDoesNotResume() throws IOException {
        begin(LogFixture.small(), target);
        story.stepMove(500);
        assertThat(story.logs.moves().futureOf(ID)).hasValueSatisfying(future -> {
            assertThat(future.sizeBytes()).isBetween(500L, story.log.sizeBytes() - 1);
            assertThat(future.lag()).isBetween(1L, story.log.endOffset() - 1);
        });

        story.startMove(ROOT);

        target.powerCut();
        story.powerCut();
        assertThat(story.logs.moves().isEmpty()).isTrue();
        assertOnlyIn(ROOT, target);
    }

    @Test
    void deletingALogDeletesItsCopyAndATopicOfTheSameNameStartsEmpty() throws IOException {
        begin(LogFixture.small(), target);
        story.stepMove(500);

        story.logs.delete(ID);
        story.logs.moves().prefer("orders", 0, story.directories().get(1));
        PartitionLog successor = story.logs.openOrCreate(new LogId(new UUID(7, 7), "orders", 0), story.config);

        assertThat(story.stepMove(MIB)).isZero();
        assertThat(successor.endOffset()).isZero();
        assertOnlyIn(OTHER_ROOT, target);
    }

    @Test
    void whatWasCopiedFromADiskThatIsLostIsKeptAside() throws IOException {
        begin(LogFixture.small(), target);
        story.stepMove(500);
        story.disk.wipe();

        story.openOnly(ROOT, OTHER_ROOT);

        assertThat(story.logs.logs()).isEmpty();
        assertThat(target.list(OTHER_ROOT)).singleElement().asString().endsWith(".stray");
    }

    @Test
    void theNamesThatACommittedMoveLeavesAreAStoredFormat() throws IOException {
        begin(LogFixture.small(), target);
        finishMove();
        story.logs.close();
        Path prepared = OTHER_ROOT.resolve("orders-0");
        target.rename(prepared.resolve(ID.topicId() + ".topic-v1"), prepared.resolve(ID.topicId() + ".7.future"));
        story.disk.createDirectories(LogFixture.FOLDER);
        story.disk.open(LogFixture.FOLDER.resolve(ID.topicId() + ".7.moved")).close();
        story.disk.createDirectories(ROOT.resolve("orders-0." + ID.topicId() + ".8.future"));

        story.open();

        assertThat(story.directory.path()).isEqualTo(OTHER_ROOT);
        assertThat(story.records()).isEqualTo(writtenUpTo(23));
        assertThat(story.logs.moves().futureOf(ID))
                .map(future -> future.directory().path())
                .contains(ROOT);
    }

    @Test
    void aTopicWithTheLongestNameMovesThroughARestart() throws IOException {
        begin(LogFixture.small(), target);
        var id = new LogId(new UUID(7, 7), "t".repeat(249), 10_000);
        story.logs
                .moves()
                .prefer(id.topic(), id.partition(), story.directories().get(0));
        story.logs.openOrCreate(id, story.config);
        story.logs.moves().start(id, story.directories().get(1));
        assertThat(target.list(OTHER_ROOT))
                .allMatch(folder -> folder.getFileName().toString().length() <= 255);

        story.restart();
        finishMove();

        assertThat(story.logs.holderOf(id)).map(LogDirectory::path).contains(OTHER_ROOT);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aResumedMoveKeepsWhatItHadCopiedUnlessTheLogHasSinceDiverged(boolean diverges) throws IOException {
        begin(LogConfig.builder(), target);
        appendMebibytes(20, 'a');
        story.log.sync();
        story.stepMove(19 * MIB);
        target.powerCut();
        story.powerCut();
        if (diverges) {
            story.log.truncateTo(story.log.endOffset() - 18);
            story.epoch++;
            appendMebibytes(18, 'b');
        }
        List<String> records = story.records();

        // Of the 19 MiB, the last 8 may have been torn.
        assertThat(finishMove() / MIB).isEqualTo(diverges ? 20 : 9);

        assertThat(story.directory.path()).isEqualTo(OTHER_ROOT);
        assertThat(story.records().equals(records)).isTrue();
    }

    @Test
    void aCopyThatIsSlowerThanCompactionStillEndsAndCompactionThenResumes() throws IOException {
        begin(LogFixture.small().compacts(true).deletes(false).minCleanableDirtyRatio(0), target);
        for (int round = 0; !story.logs.moves().isEmpty(); round++) {
            assertThat(round).isLessThan(200);
            rewriteKeysAndCompact();
            story.stepMove(1200);
        }
        assertThat(story.directory.path()).isEqualTo(OTHER_ROOT);
        long cleanedOffset = story.log.cleanedOffset();
        assertThat(cleanedOffset).isPositive();

        rewriteKeysAndCompact();

        assertThat(story.log.cleanedOffset()).isGreaterThan(cleanedOffset);
    }

    @Test
    void appendsSyncsReadsAndRetentionOnOtherThreadsNeverFail() throws IOException {
        story = new LogFixture(LogFixture.small().retentionBytes(4000).fileDeleteDelayMs(0));
        story.addDirectory(target);
        startJournal(0, Runnable::run);
        startJournal(1, Runnable::run);
        var moving = new AtomicBoolean(true);
        List<CompletableFuture<Void>> others = Stream.<DiskTask>of(
                        this::appendAndCommit, this::readFromTheStart, this::keepHouse)
                .map(task -> repeatWhile(moving, task))
                .toList();

        try {
            for (int round = 0; round < 100; round++) {
                Path root = round % 2 == 0 ? OTHER_ROOT : ROOT;
                story.startMove(root);
                finishMove();
                assertThat(story.directory.path()).isEqualTo(root);
            }
        } finally {
            moving.set(false);
            others.forEach(CompletableFuture::join);
        }

        long syncedOffset = story.log.syncedOffset();
        target.powerCut();
        story.powerCut();
        assertThat(story.failures).isEmpty();
        assertThat(story.log.endOffset()).isGreaterThanOrEqualTo(syncedOffset);
        assertThat(story.records())
                .isEqualTo(writtenUpTo(story.log.endOffset())
                        .subList((int) story.log.startOffset(), (int) story.log.endOffset()));
    }

    private static CompletableFuture<Void> repeatWhile(AtomicBoolean condition, DiskTask task) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        do task.run();
                        while (condition.get());
                    } catch (IOException failure) {
                        throw new UncheckedIOException(failure);
                    }
                },
                work -> new Thread(work).start());
    }

    private void appendAndCommit() throws IOException {
        story.appendMany(5);
        if (story.log.sizeBytes() > 8000) story.directory.enforceRetention();
        appendAndSync();
        story.commitAll();
    }

    private void readFromTheStart() throws IOException {
        try {
            assertThat(RecordBatch.split(story.read(story.log.startOffset(), 1000)))
                    .allMatch(RecordBatch::hasValidCrc);
        } catch (OffsetOutOfRange expired) {
            assertThat(story.log.startOffset()).isPositive();
        }
    }

    private void keepHouse() {
        story.directories().forEach(LogDirectory::enforceRetention);
        story.checkpoint();
    }

    /** Returns false if the move ended before that operation. */
    private boolean crashAt(int operation, Crash crash, int seed) throws IOException {
        if (!moveUntil(operation, seed * 1000L + operation)) return false;
        long keptOffset = crash == Crash.KILL ? story.log.endOffset() : story.log.syncedOffset();
        if (crash == Crash.KILL_THEN_POWER_CUT) {
            story.disk.processCrash();
            story.disk.failAfter(new Random(seed * 1000L + operation).nextInt(80));
            attempt(story::open);
        }
        if (crash == Crash.KILL) story.disk.processCrash();
        else story.disk.powerCut();
        story.open();
        finishMove();
        story.restart();

        assertThat(story.log.endOffset())
                .as("seed %d, operation %d", seed, operation)
                .isGreaterThanOrEqualTo(keptOffset);
        assertThat(story.records()).isEqualTo(writtenUpTo(story.log.endOffset()));
        assertThat(story.send(5, 0, 0, "k0=v").baseOffset())
                .as("a repeated batch")
                .isZero();
        assertOnlyIn(OTHER_ROOT, story.disk);
        return true;
    }

    /** Moves a log that has records in the journal and takes more during every sync. Returns whether the disk stopped. */
    private boolean moveUntil(int operation, long seed) throws IOException {
        story = new LogFixture(LogFixture.small(), new SplittableRandom(seed).nextLong());
        story.addDirectory(story.disk);
        startJournal(0, Runnable::run);
        story.send(5, 0, 0, "k0=v");
        for (int n = 0; n < 7; n++) appendAndSync();
        story.startMove(OTHER_ROOT);
        story.disk.failAfter(operation);
        var appendsLeft = new AtomicInteger(20);
        story.disk.duringSyncs(() -> {
            if (appendsLeft.getAndDecrement() > 0) attempt(() -> story.appendMany(1));
        });
        // A process that has crashed does not go on to give the move up.
        while (!story.logs.moves().isEmpty() && !story.disk.hasStopped()) story.stepMove(2000);
        story.disk.duringSyncs(() -> {});
        if (!story.disk.hasStopped()) attempt(story.log::sync);
        return story.disk.hasStopped();
    }

    private void attempt(DiskTask task) {
        try {
            task.run();
        } catch (IOException failure) {
            assertThat(story.disk.hasStopped()).as("%s", failure).isTrue();
        }
    }

    private void begin(LogConfig.Builder config, SimulatedDisk to) throws IOException {
        story = new LogFixture(config);
        story.addDirectory(to);
        story.appendMany(20);
        story.checkpoint();
        story.appendMany(3);
        story.log.sync();
        story.startMove(OTHER_ROOT);
    }

    /** Returns how much it wrote. */
    private long finishMove() {
        long writtenBytes = 0;
        while (!story.logs.moves().isEmpty()) writtenBytes += story.stepMove(MIB);
        return writtenBytes;
    }

    private void startJournal(int directory, Executor writer) {
        story.directories()
                .get(directory)
                .startJournal(
                        new SyncJournal.Setup(new JournalLimits(4096, 4, 512, 2048), writer, new Random(directory)));
    }

    private void appendAndSync() throws IOException {
        story.appendMany(1);
        story.log.requestSync(Runnable::run, failure -> assertThat(failure).isNull());
    }

    private void appendMebibytes(int count, char filler) throws IOException {
        for (int n = 0; n < count; n++)
            story.append("k=" + String.valueOf(filler).repeat(MIB));
    }

    private void rewriteKeysAndCompact() throws IOException {
        for (int n = 0; n < 6; n++) story.append("k" + story.log.endOffset() % 40 + "=w");
        story.commitAll();
        story.directory.compact();
    }

    private static List<String> writtenUpTo(long endOffset) {
        return LongStream.range(0, endOffset)
                .mapToObj(offset -> offset + ":k" + offset + "=v")
                .toList();
    }

    private void assertOnlyIn(Path root, SimulatedDisk other) throws IOException {
        story.nowMs += 60_000;
        story.checkpoint();
        assertThat(Stream.concat(story.disk.list(ROOT).stream(), other.list(OTHER_ROOT).stream()))
                .containsExactly(root.resolve("orders-0"));
    }
}
