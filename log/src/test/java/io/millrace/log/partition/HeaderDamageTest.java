package io.millrace.log.partition;

import static io.millrace.log.partition.LogFixture.small;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.LogConfig;
import io.millrace.log.segment.DamagedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A flipped bit in the fields that a batch's CRC leaves out, met before the scrub gets there. */
class HeaderDamageTest {
    /** Base offset, length, leader epoch and magic. */
    private static final int UNCOVERED_BYTES = 17;

    private static final int BATCH_BYTES = 71;
    private static final int LAST_BYTE_OF_OFFSET = 7;
    private static final int LAST_BYTE_OF_LENGTH = 11;
    private static final int FIRST_BYTE_OF_EPOCH = 12;
    private static final int LAST_BYTE_OF_PRODUCER_ID = 50;

    enum Log {
        JUST_WRITTEN,
        REOPENED,
        LARGE_BATCHES,
        COMPACTED,
        COPY_OF_COMPACTED;

        LogFixture build() throws IOException {
            var fixture = new LogFixture(LogConfig.builder().indexIntervalBytes(250));
            if (this == COMPACTED) return compacted();
            if (this == COPY_OF_COMPACTED) {
                fixture.copyFrom(compacted());
                return fixture;
            }
            for (int batch = 0; batch < 6; batch++) {
                fixture.epoch = 2 + batch / 3;
                fixture.append("k=" + "v".repeat(this == LARGE_BATCHES ? 5000 : 1));
            }
            if (this == REOPENED) fixture.restart();
            return fixture;
        }
    }

    @ParameterizedTest
    @EnumSource
    void aReadGivesTheBatchAsItWasWrittenOrReportsDamage(Log kind) throws IOException {
        List<RecordBatch> written = kind.build().batches();
        Map<Long, ByteBuffer> byOffset =
                written.stream().collect(Collectors.toMap(RecordBatch::baseOffset, RecordBatch::bytes));
        int position = 0;
        for (RecordBatch victim : written.subList(0, 6)) {
            for (int bit = 0; bit < UNCOVERED_BYTES * 8; bit += bit / 8 == LAST_BYTE_OF_OFFSET ? 1 : 7) {
                LogFixture fixture = kind.build();
                fixture.flipByte(firstSegment(fixture), position + bit / 8, 1 << bit % 8);
                int maxBytes = bit % 2 == 0 ? 1 : 100_000;

                assertThatThrownBy(() -> readAll(fixture, maxBytes, byOffset))
                        .as("bit %d of the batch at offset %d", bit, victim.baseOffset())
                        .isInstanceOf(DamagedFile.class);
                assertThat(fixture.log.health().damage())
                        .anyMatch(run ->
                                run.firstOffset() <= victim.baseOffset() && victim.baseOffset() < run.endOffset());
            }
            position += victim.sizeBytes();
        }
    }

    /** Not every client checks a CRC. */
    @ParameterizedTest
    @EnumSource
    void aChangedRecordIsNotSentOnceItMayHaveComeFromTheDisk(Log kind) throws IOException {
        LogFixture fixture = kind.build();
        int firstBytes = fixture.batches().get(0).sizeBytes();
        if (kind != Log.REOPENED) fixture.nowMs += 60_000;
        fixture.flipByte(firstSegment(fixture), firstBytes + RecordBatch.HEADER_BYTES + 6, 1);

        assertThat(fixture.read(0, 100_000).remaining()).isEqualTo(firstBytes);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    /** A check reads 128 KiB at a time. The first read ends just before, inside and just after the second batch's header. */
    @ParameterizedTest
    @ValueSource(ints = {130_930, 130_938, 130_970, 130_998, 131_010, 300_000})
    void aCrcIsCheckedAcrossReads(int valueBytes) throws IOException {
        var fixture = new LogFixture(LogConfig.builder());
        for (int batch = 0; batch < 3; batch++) fixture.append("k=" + "v".repeat(valueBytes));
        fixture.restart();
        int batchBytes = (int) fixture.log.sizeBytes() / 3;
        assertThat(fixture.read(0, 1_000_000).remaining()).isEqualTo(3 * batchBytes);
        assertThat(fixture.log.health().damage()).isEmpty();

        fixture.flipByte(firstSegment(fixture), 3 * batchBytes - 2, 1);

        assertThat(fixture.read(0, 1_000_000).remaining()).isEqualTo(2 * batchBytes);
    }

    @Test
    void aSearchByTimeGivesNoWrongOffset() throws IOException {
        LogFixture fixture = Log.REOPENED.build();
        fixture.flipByte(firstSegment(fixture), LAST_BYTE_OF_OFFSET, 4);

        assertThatThrownBy(() -> fixture.log.offsetAtTime(0, 6)).isInstanceOf(DamagedFile.class);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    @Test
    void aTruncationIsNotMisledIntoCuttingMore() throws IOException {
        LogFixture fixture = Log.REOPENED.build();
        fixture.flipByte(firstSegment(fixture), BATCH_BYTES + LAST_BYTE_OF_OFFSET, 64);

        assertThatThrownBy(() -> fixture.log.truncateTo(3)).isInstanceOf(DamagedFile.class);
        assertThat(fixture.log.endOffset()).isEqualTo(6);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    /** Only reported damage is repaired. Offset 3 is in the damaged batch's index interval, and 5 is not. */
    @ParameterizedTest
    @CsvSource({
        "3, " + LAST_BYTE_OF_OFFSET,
        "3, " + LAST_BYTE_OF_LENGTH,
        "5, " + LAST_BYTE_OF_OFFSET,
        "5, " + LAST_BYTE_OF_LENGTH
    })
    void deletedDamageThatStopsATruncationIsReported(long offset, int position) throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.restart();
        fixture.flipByte(firstSegment(fixture), position, 64);

        assertThatThrownBy(() -> fixture.log.truncateTo(offset)).isInstanceOf(DamagedFile.class);
        assertThat(fixture.log.endOffset()).isEqualTo(6);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    /** The replay would find a transaction of a producer that never was, which nothing would ever end. */
    @Test
    void aWrongProducerIdInADeletedBatchStopsATruncation() throws IOException {
        var fixture = new LogFixture(LogConfig.builder().indexIntervalBytes(1));
        fixture.transact(8, 0, "k=v");
        fixture.end(8, Marker.commit(0));
        for (int sequence = 0; sequence < 4; sequence++) fixture.send(4, 0, sequence, "k=v");
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.restart();
        fixture.flipByte(firstSegment(fixture), LAST_BYTE_OF_PRODUCER_ID, 1);

        assertThatThrownBy(() -> fixture.log.truncateTo(5)).isInstanceOf(DamagedFile.class);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    @Test
    void aDamagedRecordThatHasBeenDeletedStopsNoTruncation() throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.restart();
        fixture.flipByte(firstSegment(fixture), RecordBatch.HEADER_BYTES + 6, 1);

        fixture.log.truncateTo(3);

        assertThat(fixture.log.endOffset()).isEqualTo(3);
        assertThat(fixture.log.health().damage()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {LAST_BYTE_OF_OFFSET, LAST_BYTE_OF_LENGTH, RecordBatch.HEADER_BYTES})
    void damageThatHasBeenDeletedBlocksNoReadOnceTheIndexIsLost(int position) throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.restart();
        fixture.flipByte(firstSegment(fixture), position, 4);
        fixture.disk.delete(fixture.files(".idx").get(0));

        assertThat(fixture.batches()).map(RecordBatch::baseOffset).containsExactly(2L, 3L, 4L, 5L);
        assertThat(fixture.log.health().damage()).isEmpty();
    }

    /** Nothing repairs a deleted batch, so recovery must not have to read one. */
    @ParameterizedTest
    @ValueSource(ints = {LAST_BYTE_OF_OFFSET, LAST_BYTE_OF_LENGTH, RecordBatch.HEADER_BYTES})
    void damageThatHasBeenDeletedCostsNoLaterRecordInACrash(int position) throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.flipByte(firstSegment(fixture), position, 4);
        fixture.powerCut();

        assertThat(fixture.batches()).map(RecordBatch::baseOffset).containsExactly(2L, 3L, 4L, 5L);
    }

    @Test
    void withoutACheckpointSuchDamageIsReportedAndNothingIsCut() throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        Path segment = firstSegment(fixture);
        long sizeBytes = fixture.disk.size(segment);
        fixture.flipByte(segment, RecordBatch.HEADER_BYTES, 4);
        fixture.disk.powerCut();
        fixture.disk.delete(LogFixture.FOLDER.resolve("checkpoint"));
        fixture.openDirectory();

        assertThat(fixture.directory.damaged().get(LogFixture.ID)).contains("Offsets 0 to 2 are not whole");
        assertThat(fixture.disk.size(segment)).isEqualTo(sizeBytes);
    }

    @Test
    void anUploadThatMustReplayADamagedDeletedBatchReportsIt() throws IOException {
        var fixture = new LogFixture(LogConfig.builder());
        for (int sequence = 0; sequence < 4; sequence++) fixture.send(4, 0, sequence, "k=v");
        fixture.commitAll();
        fixture.log.advanceStartOffset(2);
        fixture.flipByte(firstSegment(fixture), LAST_BYTE_OF_PRODUCER_ID, 1);

        assertThatThrownBy(() -> fixture.log.tiered().producersAt(4)).isInstanceOf(DamagedFile.class);
        assertThat(fixture.log.health().damage()).hasSize(1);
    }

    @Test
    void recoveryTakesNoMovedBatchFromTheTailOfACompactedLog() throws IOException {
        LogFixture fixture = compacted();
        long endOffset = fixture.log.endOffset();
        fixture.append("k=v");
        fixture.log.sync();
        List<Path> segments = fixture.files(".log");
        Path active = segments.get(segments.size() - 1);
        fixture.flipByte(active, (int) fixture.disk.size(active) - 70 + LAST_BYTE_OF_OFFSET, 64);
        fixture.powerCut();

        assertThat(fixture.log.endOffset()).isEqualTo(endOffset);
    }

    @Test
    void recoveryKeepsNoEpochThatTheNextBatchContradicts() throws IOException {
        LogFixture fixture = Log.JUST_WRITTEN.build();
        fixture.log.sync();
        fixture.flipByte(firstSegment(fixture), 70 + FIRST_BYTE_OF_EPOCH, 1);
        fixture.powerCut();

        assertThat(fixture.log.lastBatchEpoch()).isEqualTo(2);
    }

    private static void readAll(LogFixture fixture, int maxBytes, Map<Long, ByteBuffer> written) throws IOException {
        for (long offset = 0; offset < fixture.log.endOffset(); ) {
            List<RecordBatch> batches = RecordBatch.split(fixture.read(offset, maxBytes));
            assertThat(batches).isNotEmpty();
            for (RecordBatch batch : batches) {
                assertThat(batch.bytes()).isEqualTo(written.get(batch.baseOffset()));
                offset = batch.endOffset();
            }
        }
    }

    /** Every fourth batch is left, so each has room to move up and down. */
    private static LogFixture compacted() throws IOException {
        var fixture = new LogFixture(
                small().segmentBytes(2300).indexIntervalBytes(250).compacts(true));
        for (int batch = 0; batch < 34; batch++) fixture.append("k" + batch / 4 + "=v");
        fixture.commitAll();
        fixture.directory.compact();
        fixture.restart();
        return fixture;
    }

    private static Path firstSegment(LogFixture fixture) throws IOException {
        return fixture.files(".log").get(0);
    }
}
