package io.millrace.log.partition;

import static io.millrace.log.partition.LogFixture.small;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.directory.LogScrubber;
import io.millrace.log.segment.Damage;
import io.millrace.log.segment.DamagedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Finding damage in a log that is open, and mending it from another replica. */
class SegmentRepairTest {
    private static final int BATCH_BYTES = 71;
    private static final Duration INTERVAL = Duration.ofDays(1);

    private final LogFixture good = new LogFixture(small());
    private final LogFixture bad = new LogFixture(small());

    SegmentRepairTest() throws IOException {
        good.appendMany(3);
        good.epoch = 2;
        good.appendMany(7);
        bad.copyFrom(good);
        bad.restart();
    }

    @Test
    void everyChangedByteIsFoundAtItsOffsetAndMended() throws IOException {
        for (int position = 0; position < 5 * BATCH_BYTES; position++) {
            for (int bit : List.of(position % 7, 7)) {
                bad.flipByte(segment(0), position, 1 << bit);
                scrub(bad);

                int offset = position / BATCH_BYTES;
                assertThat(damage())
                        .as("bit %d of byte %d", bit, position)
                        .containsExactly(offset + "-" + (offset + 1));
                assertThat(audit()).singleElement().asString().startsWith("Offsets " + offset + " to " + offset + " ");
                assertThat(repair(bad, good)).isTrue();
                assertThat(bad.disk.readAll(segment(0))).isEqualTo(good.disk.readAll(segment(0)));
            }
        }
        assertThat(bad.directory.unhealthy()).isEmpty();
        assertThat(audit()).isEmpty();
    }

    @Test
    void readsStopBeforeDamageAndGoOnAfterIt() throws IOException {
        bad.flipByte(segment(0), 2 * BATCH_BYTES + 10, 1);
        scrub(bad);

        assertThat(offsetsFrom(0)).containsExactly(0L, 1L);
        assertThatThrownBy(() -> offsetsFrom(2)).isInstanceOf(DamagedFile.class).hasMessageContaining("Offsets 2 to 2");
        assertThat(offsetsFrom(3)).containsExactly(3L, 4L);
    }

    @Test
    void replicasWhoseDamageOverlapsInPartKeepEveryBatchThatOneOfThemHas() throws IOException {
        bad.flipByte(segment(0), 70, 1);
        bad.flipByte(segment(0), BATCH_BYTES + 70, 1);
        good.flipByte(segment(0), BATCH_BYTES + 70, 1);
        good.flipByte(segment(1), 70, 1);
        scrub(bad);
        scrub(good);

        assertThat(repair(bad, good)).isTrue();
        Damage later = good.log.health().damage().get(1);
        assertThat(good.log.repair(later, bad.read(later.firstOffset(), 1000))).isTrue();

        assertThat(damage()).containsExactly("1-2");
        assertThat(good.log.health().damage()).extracting(Damage::firstOffset).containsExactly(1L);
    }

    @Test
    void batchesOfAnotherEpochAreNotTaken() throws IOException {
        var diverged = new LogFixture(small());
        diverged.appendMany(10);
        bad.flipByte(segment(1), 70, 1);
        scrub(bad);

        assertThat(repair(bad, diverged)).isFalse();
        assertThat(damage()).containsExactly("5-6");
    }

    @Test
    void aSupersededBatchOfTheSameSizeDoesNotTakeALiveOnesPlace() throws IOException {
        var uncompacted = new LogFixture(small());
        for (String written : List.of("a=1", "a=2", "b=1", "b=2", "c=1", "d=1")) uncompacted.append(written);
        LogFixture sound = compactedCopyOf(uncompacted);
        LogFixture damaged = compactedCopyOf(uncompacted);
        damaged.flipByte(damaged.files(".log").get(0), 65, 1);
        scrub(damaged);

        assertThat(repair(damaged, uncompacted)).isFalse();
        Damage damage = damaged.log.health().damage().get(0);
        assertThat(damaged.log.repair(damage, uncompacted.read(0, 1)))
                .as("from a peer that has no more")
                .isFalse();

        assertThat(repair(damaged, sound)).isTrue();
        assertThat(damaged.records()).containsExactly("1:a=2", "3:b=2", "4:c=1", "5:d=1");
    }

    @Test
    void aSegmentCutShortIsFilledAgain() throws IOException {
        bad.cutFile(segment(0), BATCH_BYTES + 5);
        scrub(bad);
        assertThat(damage()).containsExactly("1-5");

        assertThat(repair(bad, good)).isTrue();
        assertThat(bad.records()).isEqualTo(good.records());
    }

    @Test
    void aDamagedIndexIsRebuiltButNotFromDamagedBatches() throws IOException {
        Path index = bad.files(".idx").get(0);
        bad.flipByte(index, 12, 1);
        bad.flipByte(segment(0), BATCH_BYTES + 7, 8);
        scrub(bad);
        assertThat(damage()).containsExactly("1-2");

        repair(bad, good);
        scrub(bad);
        bad.checkpoint();

        assertThat(audit()).isEmpty();
        assertThat(bad.records()).isEqualTo(good.records());
    }

    @Test
    void damageIsForgottenWithTheRecordsThatHeldIt() throws IOException {
        bad.flipByte(segment(0), 70, 1);
        bad.flipByte(segment(1), 2 * BATCH_BYTES + 8, 1);
        scrub(bad);

        bad.log.truncateTo(7);
        assertThat(damage()).containsExactly("0-1");
        bad.commitAll();
        bad.log.advanceStartOffset(1);
        scrub(bad);

        assertThat(damage()).isEmpty();
        assertThat(bad.records()).isEqualTo(good.records().subList(1, 7));
    }

    @Test
    void aTruncationWaitsForTheRepairOfAWrongOffsetJustBelowIt() throws IOException {
        for (int bit : List.of(4, 8)) {
            var follower = new LogFixture(small().indexIntervalBytes(4096));
            follower.copyFrom(good);
            follower.restart();
            follower.flipByte(segment(1), BATCH_BYTES + 7, bit);

            assertThatThrownBy(() -> follower.log.truncateTo(7)).isInstanceOf(DamagedFile.class);
            assertThat(repair(follower, good)).isTrue();
            follower.log.truncateTo(7);

            assertThat(follower.records()).isEqualTo(good.records().subList(0, 7));
        }
    }

    @Test
    void compactionLeavesALogWithAWrongOffsetAlone() throws IOException {
        bad.log.reconfigure(small().compacts(true).build());
        bad.commitAll();
        bad.flipByte(segment(0), BATCH_BYTES + 7, 2);

        bad.directory.compact();

        assertThat(damage()).containsExactly("1-2");
        assertThat(bad.log.cleanedOffset()).isZero();
    }

    @Test
    void aFollowerInSyncTakesAGapForDamage() throws IOException {
        good.appendMany(1);
        ByteBuffer moved = good.read(10, 1000).putLong(0, 14);

        assertThatThrownBy(() -> bad.log.appendWithoutGaps(moved, 2)).isInstanceOf(BatchRefusal.class);
        assertThat(bad.log.endOffset()).isEqualTo(10);
    }

    @Test
    void theScrubKeepsToItsRateAndThenRests() {
        var scrubber = scrubOf(bad);

        assertThat(scrubber.step()).as("a small segment counts as 64 KiB").isEqualTo(Duration.ofSeconds(1));
        assertThat(scrubber.step()).isEqualTo(INTERVAL);
        assertThat(bad.directory.scrubbedBytes().sum()).isEqualTo(bad.log.sizeBytes());
    }

    @Test
    void aRefusedWriteIsRememberedUntilThereIsRoom() {
        bad.epoch = 2;
        bad.disk.capacityBytes(bad.disk.usedBytes());
        assertThatThrownBy(() -> bad.appendMany(1)).isInstanceOf(IOException.class);
        bad.disk.capacityBytes(bad.disk.usedBytes() + 10_000);
        bad.checkpoint();
        assertThat(bad.directory.unhealthy()).containsExactly(LogFixture.ID);

        bad.disk.capacityBytes(Long.MAX_VALUE);
        bad.checkpoint();
        assertThat(bad.directory.unhealthy()).isEmpty();
    }

    private static LogFixture compactedCopyOf(LogFixture leader) throws IOException {
        var copy = new LogFixture(small().compacts(true));
        copy.copyFrom(leader);
        copy.commitAll();
        copy.directory.compact();
        copy.restart();
        return copy;
    }

    private static LogScrubber scrubOf(LogFixture replica) {
        return new LogScrubber(
                replica.directory, new LogScrubber.Pace(64 << 10, INTERVAL), () -> Instant.EPOCH, new Random(1));
    }

    private static void scrub(LogFixture replica) {
        LogScrubber scrubber = scrubOf(replica);
        for (int step = 0; step < 10; step++) scrubber.step();
    }

    private static boolean repair(LogFixture damaged, LogFixture peer) throws IOException {
        Damage damage = damaged.log.health().damage().get(0);
        return damaged.log.repair(damage, peer.read(damage.firstOffset(), 1000));
    }

    private Path segment(int index) throws IOException {
        return bad.files(".log").get(index);
    }

    private List<String> damage() {
        return bad.log.health().damage().stream()
                .map(run -> run.firstOffset() + "-" + run.endOffset())
                .toList();
    }

    private List<Long> offsetsFrom(long offset) throws IOException {
        return RecordBatch.split(bad.read(offset, 1000)).stream()
                .map(RecordBatch::baseOffset)
                .toList();
    }

    private List<String> audit() throws IOException {
        List<String> reports = new ArrayList<>();
        OfflineLogVerifier.run(bad.disk, LogFixture.FOLDER, base -> true, new OfflineLogVerifier.Findings() {
            @Override
            public void sound(OfflineLogVerifier.Sound batch) {}

            @Override
            public void damaged(String report) {
                reports.add(report);
            }

            @Override
            public void harmless(String report) {
                reports.add(report);
            }
        });
        return reports;
    }
}
