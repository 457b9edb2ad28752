package io.millrace.log.partition;

import static io.millrace.log.partition.LogFixture.bytes;
import static io.millrace.log.partition.LogFixture.small;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.BatchRefusal;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.EpochEnd;
import io.millrace.log.model.OversizePolicy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class FollowerTest {
    private final LogFixture story = new LogFixture(small());

    FollowerTest() throws IOException {}

    @Test
    void gapsAreKeptAndAPartialOrLaterBatchIsLeftOut() throws IOException {
        ByteBuffer sent = joined(batch(0, 1), batch(10, 2), batch(12, 2));
        story.log.appendAsFollower(sent.limit(sent.limit() - 1), 2);
        story.log.appendAsFollower(joined(batch(12, 2), batch(14, 3)), 2);
        story.log.checkpoint();
        story.powerCut();
        assertThat(story.batches()).map(RecordBatch::baseOffset).containsExactly(0L, 10L, 12L);
        assertThat(new RecordBatch(story.read(5, 1)).baseOffset()).isEqualTo(10);
    }

    @Test
    void aWrongOffsetIsNotTakenForAGapBeforeTheFirstCheckpoint() throws IOException {
        story.log.appendAsFollower(joined(batch(0, 1), batch(10, 1)), 1);
        story.flipByte(story.files(".log").get(0), 7, 4);
        story.disk.processCrash();
        story.open();
        assertThat(story.log.endOffset()).isZero();
    }

    @Test
    void aDamagedOrOverlappingBatchStoresNothing() throws IOException {
        story.log.appendAsFollower(batch(0, 1), 1);
        for (ByteBuffer sent : List.of(
                batch(1, 1), batch(2, 0), joined(batch(2, 1), batch(4, 1).put(66, (byte) 9)))) {
            assertThatThrownBy(() -> story.log.appendAsFollower(sent, 1)).isInstanceOf(BatchRefusal.class);
        }
        assertThat(story.log.endOffset()).isEqualTo(2);
    }

    @Test
    void epochsEndWhereTheNextBeginsAndGoWithTheirBatches() throws IOException {
        assertThat(story.log.endOfEpoch(4)).isEqualTo(new EpochEnd(4, 0));
        story.log.appendAsFollower(joined(batch(0, 2), batch(2, 2), batch(4, 5), batch(6, 7)), 7);
        story.restart();
        assertThat(List.of(1, 2, 4, 5, 9))
                .map(story.log::endOfEpoch)
                .containsExactly(
                        new EpochEnd(1, 0),
                        new EpochEnd(2, 4),
                        new EpochEnd(2, 4),
                        new EpochEnd(5, 6),
                        new EpochEnd(7, 8));
        assertThat(story.log.epochAt(5)).isEqualTo(5);
        story.log.truncateTo(5);
        story.powerCut();
        assertThat(story.log.endOffset()).isEqualTo(4);
        assertThat(story.log.lastBatchEpoch()).isEqualTo(2);
    }

    @Test
    void readersOfCutBytesAreToldWhileTheBytesAreStillThere() throws IOException {
        story.appendMany(4);
        LogSlice kept = story.log.read(0, 2, 1000, OversizePolicy.REFUSE);
        LogSlice cut = story.log.read(1, 4, 1000, OversizePolicy.REFUSE);
        long usedBytes = story.disk.usedBytes();
        List<String> told = new ArrayList<>();
        kept.onCut(() -> told.add("kept"));
        cut.onCut(() -> told.add(story.disk.usedBytes() == usedBytes ? "in time" : "too late"));
        story.log.truncateTo(2);
        cut.onCut(() -> told.add("at once"));
        story.appendMany(2);
        assertThat(told).containsExactly("in time", "at once");
        assertThat(RecordBatch.split(kept.copy())).hasSize(2);
        assertThatThrownBy(cut::copy).isInstanceOf(IOException.class);
    }

    @Test
    void aLogRestartsEmptyAboveOrBelowWhereItWas() throws IOException {
        for (long offset : new long[] {100, 3}) {
            story.appendMany(12);
            story.send(7, 0, 0, "a=1");
            story.log.restartAt(offset);
            story.powerCut();
            assertThat(List.of(story.log.startOffset(), story.log.highWatermark(), story.log.endOffset()))
                    .containsOnly(offset);
            assertThat(story.log.lastBatchEpoch()).isEqualTo(-1);
            assertThat(story.log.producers()).isEmpty();
        }
    }

    private static ByteBuffer batch(long baseOffset, int epoch) {
        ByteBuffer batch = new BatchBuilder()
                .add(1, bytes("a"), null)
                .add(1, bytes("b"), null)
                .build();
        new RecordBatch(batch).stamp(baseOffset, epoch);
        return batch;
    }

    private static ByteBuffer joined(ByteBuffer... batches) {
        ByteBuffer all = ByteBuffer.allocate(1000);
        for (ByteBuffer batch : batches) all.put(batch);
        return all.flip();
    }
}
