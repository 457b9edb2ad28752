package io.millrace.log.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.journal.JournalLimits;
import io.millrace.log.journal.JournalReplay;
import io.millrace.log.journal.SyncJournal;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.LogId;
import io.millrace.log.segment.NewerFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Test;

class SyncJournalTest {
    private static final JournalLimits LIMITS = new JournalLimits(16 << 10, 4, 512, 8 << 10);

    private final Queue<Runnable> rounds = new ArrayDeque<>();
    private final Queue<Runnable> fileSyncs = new ArrayDeque<>();
    private final List<IOException> outcomes = new ArrayList<>();
    private LogFixture story;

    @Test
    void oneSyncCoversEveryPartition() throws IOException {
        begin(LogConfig.builder());
        List<PartitionLog> logs = openLogs(8);
        long syncs = story.disk.syncCount();

        for (PartitionLog log : logs) appendAndRequestSync(log);
        finishSyncs();

        assertThat(story.disk.syncCount() - syncs).isEqualTo(1);
        story.powerCut();
        for (PartitionLog log : logs) {
            assertThat(story.directory.openOrCreate(log.id(), story.config).endOffset())
                    .isEqualTo(3);
        }
    }

    @Test
    void aLargeAppendIsWrittenOnceAndHoldsNoOtherLogUp() throws IOException {
        begin(LogConfig.builder());
        PartitionLog other = openLogs(1).get(0);
        story.append("large=" + "x".repeat(LIMITS.maxEntryBytes()));
        story.log.requestSync(fileSyncs::add, outcomes::add);
        appendAndRequestSync(other);

        rounds.remove().run();
        assertThat(other.syncedOffset()).isEqualTo(other.endOffset());
        assertThat(story.log.syncedOffset()).isLessThan(story.log.endOffset());

        finishSyncs();
        assertThat(story.log.syncedOffset()).isEqualTo(story.log.endOffset());
        assertThat(journalText()).doesNotContain("large");
    }

    @Test
    void aReplayDoesNotUndoARepair() throws IOException {
        begin(LogConfig.builder());
        story.append("second=1");
        ByteBuffer sound = story.read(1, 1000);
        story.flipByte(story.files(".log").get(0), (int) story.log.sizeBytes() - 2, 1);
        story.log.requestSync(fileSyncs::add, outcomes::add);
        finishSyncs();
        story.log.check(0, Long.MAX_VALUE);

        assertThat(story.log.repair(story.log.health().damage().get(0), sound)).isTrue();
        story.powerCut();

        assertThat(story.log.endOffset()).isEqualTo(2);
        assertThat(story.read(1, 1000)).isEqualTo(sound);
    }

    @Test
    void aCopyOfAFolderDoesNotTakeItsPlaceInAReplay() throws IOException {
        begin(LogConfig.builder());
        long firstBytes = story.log.sizeBytes();
        commit("second=1");
        story.disk.powerCut();
        story.cutFile(story.files(".log").get(0), firstBytes);
        for (String name : List.of("a-copy-0", "z-copy-0")) {
            Path copy = LogFixture.ROOT.resolve(name);
            story.disk.createDirectories(copy);
            story.disk.replace(copy.resolve(story.files(".journal-id").get(0).getFileName()), ByteBuffer.allocate(0));
        }

        story.openDirectory();

        assertThat(LogFixture.text(story.disk.readAll(story.files(".log").get(0))))
                .contains("second");
    }

    @Test
    void truncatedRecordsDoNotComeBack() throws IOException {
        begin(LogConfig.builder());
        commit("kept=1");
        commit("cut=1");

        story.log.truncateTo(2);
        story.powerCut();

        assertThat(story.records()).containsExactly("0:first=1", "1:kept=1");
    }

    @Test
    void aPartitionThatWasDeletedAndCreatedAgainStartsEmpty() throws IOException {
        begin(LogConfig.builder());
        commit("old=1");

        story.directory.delete(LogFixture.ID);
        story.log = story.directory.openOrCreate(LogFixture.ID, story.config);
        commit("again=1");
        story.powerCut();

        assertThat(story.records()).containsExactly("0:again=1");
    }

    @Test
    void aCompactedSegmentIsNotOverwritten() throws IOException {
        begin(LogFixture.small().compacts(true).minCleanableDirtyRatio(0));
        for (int value = 0; value < 20; value++) commit("k=" + value);
        story.commitAll();
        story.directory.compact();
        List<String> compacted = story.records();

        story.powerCut();

        assertThat(story.records()).hasSizeLessThan(10).isEqualTo(compacted);
    }

    @Test
    void aJournalThatNobodyEmptiesStopsGrowingAndLosesNothing() throws IOException {
        begin(LogConfig.builder());
        List<PartitionLog> logs = openLogs(8);
        for (int round = 0; round < 200; round++) {
            for (PartitionLog log : logs) appendAndRequestSync(log);
            finishSyncs();
        }

        assertThat(journalFiles()).hasSize(LIMITS.maxFiles());
        story.powerCut();
        assertThat(story.directory.logs())
                .filteredOn(log -> log.endOffset() == 202)
                .hasSize(8);
    }

    @Test
    void filesAreUsedAgainOnlyOnceTheirLogsAreSynced() throws IOException {
        begin(LogConfig.builder());
        List<PartitionLog> quiet = openLogs(20);
        for (int record = 0; record < 2_000; record++) {
            commit("busy=" + record);
            story.directory.maintain();
        }
        long syncs = story.disk.syncCount();

        assertThat(syncs).isLessThan(2_300);
        assertThat(journalFiles()).hasSizeLessThan(LIMITS.maxFiles());
        story.powerCut();
        assertThat(story.log.endOffset()).isEqualTo(2_001);
        assertThat(story.directory.logs())
                .filteredOn(log -> log.endOffset() == 2)
                .hasSameSizeAs(quiet);
    }

    @Test
    void aFullDiskStillSyncsTruncatesAndDeletes() throws IOException {
        begin(LogConfig.builder());
        commit("journaled=1");
        for (int record = 0; record < 20; record++) {
            story.disk.capacityBytes(Long.MAX_VALUE);
            story.append("k=" + record);
            story.disk.capacityBytes(story.disk.usedBytes());
            story.log.requestSync(fileSyncs::add, outcomes::add);
            finishSyncs();
        }

        story.log.truncateTo(20);
        story.powerCut();
        assertThat(story.records()).hasSize(20);

        story.directory.delete(LogFixture.ID);
        assertThat(story.failures).isEmpty();
    }

    @Test
    void aDamagedEntryHidesNoLaterOne() throws IOException {
        begin(LogConfig.builder());
        appendAndRequestSync(openLogs(1).get(0));
        commit("later=1");
        story.disk.processCrash();
        story.cutFile(story.files(".log").get(0), story.log.sizeBytes() - 10);
        story.flipByte(journalFiles().get(0), 46, 0x40);

        story.open();

        assertThat(story.records()).containsExactly("0:first=1", "1:later=1");
    }

    @Test
    void aFailedSyncTakesTheDirectoryOffline() throws IOException {
        begin(LogConfig.builder());
        commit("k=1");
        story.disk.failSyncs(true);

        appendAndRequestSync(story.log);
        rounds.remove().run();
        story.disk.failSyncs(false);
        fileSyncs.remove().run();

        assertThat(outcomes).last().isNotNull();
        assertThat(story.directory.isOnline()).isFalse();
        assertThat(story.log.syncedOffset()).isEqualTo(2);
    }

    @Test
    void aRequestThatWaitedWhileASyncFailedFailsToo() throws IOException {
        begin(LogConfig.builder());
        commit("k=1");
        appendAndRequestSync(story.log);
        story.disk.failSyncs(true);
        assertThatThrownBy(story.log::sync).isInstanceOf(IOException.class);
        story.disk.failSyncs(false);

        rounds.remove().run();

        assertThat(story.log.syncedOffset()).isEqualTo(2);
        fileSyncs.remove().run();
        assertThat(outcomes).last().isNotNull();
    }

    @Test
    void recordsLeaveTheJournalOfAnIdleOrClosedDirectory() throws IOException {
        begin(LogConfig.builder());
        commit("k=1");
        assertThat(journalFiles()).hasSize(1);

        story.nowMs += 300_000;
        story.directory.maintain();
        assertThat(journalFiles()).isEmpty();

        commit("k=2");
        story.directory.close();
        assertThat(journalFiles()).isEmpty();
    }

    @Test
    void aJournalOfALaterVersionIsRefusedAndKept() throws IOException {
        begin(LogConfig.builder());
        commit("k=1");
        ByteBuffer header = ByteBuffer.allocate(9).put((byte) 2).putInt(0);
        var crc = new CRC32C();
        crc.update(header.array(), 0, 5);
        try (DiskFile file = story.disk.open(journalFiles().get(0))) {
            file.write(header.putInt((int) crc.getValue()).flip(), 0);
        }
        story.disk.processCrash();

        assertThatThrownBy(story::open).isInstanceOf(NewerFormat.class).hasMessageContaining(".journal");
        assertThat(journalFiles()).hasSize(1);
    }

    /** A log's first sync is one of its own files, which gives it a journal id. */
    private void begin(LogConfig.Builder config) throws IOException {
        story = new LogFixture(config);
        story.directory.startJournal(new SyncJournal.Setup(LIMITS, rounds::add, new Random(1)));
        commit("first=1");
    }

    /** Each has two records, of which only the journal has the second for sure. */
    private List<PartitionLog> openLogs(int count) throws IOException {
        List<PartitionLog> logs = new ArrayList<>();
        for (int partition = 1; partition <= count; partition++) {
            PartitionLog log =
                    story.directory.openOrCreate(new LogId(LogFixture.ID.topicId(), "orders", partition), story.config);
            for (int record = 0; record < 2; record++) {
                appendAndRequestSync(log);
                finishSyncs();
            }
            logs.add(log);
        }
        return logs;
    }

    private void commit(String written) throws IOException {
        story.append(written);
        story.log.requestSync(fileSyncs::add, outcomes::add);
        finishSyncs();
        assertThat(story.log.syncedOffset()).isEqualTo(story.log.endOffset());
    }

    private void appendAndRequestSync(PartitionLog log) throws IOException {
        var batch = new BatchBuilder();
        batch.add(story.nowMs, null, LogFixture.bytes("v"));
        log.appendAsLeader(new RecordBatch(batch.build()), 0);
        log.requestSync(fileSyncs::add, outcomes::add);
    }

    private void finishSyncs() {
        while (!rounds.isEmpty()) rounds.remove().run();
        while (!fileSyncs.isEmpty()) fileSyncs.remove().run();
        assertThat(outcomes).containsOnlyNulls();
    }

    private List<Path> journalFiles() throws IOException {
        return story.disk.list(LogFixture.ROOT).stream()
                .filter(JournalReplay::isJournalFile)
                .toList();
    }

    private String journalText() throws IOException {
        return LogFixture.text(story.disk.readAll(journalFiles().get(0)));
    }
}
