package io.millrace.log.partition;

import static io.millrace.log.partition.LogFixture.FOLDER;
import static io.millrace.log.partition.LogFixture.ID;
import static io.millrace.log.partition.LogFixture.small;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cuts or changes each file of a log at each of its bytes. */
class DamageTest {
    private static final int CHECKPOINTED = 12;
    private static final int ESSENTIAL_BYTES = 49;

    enum Harm {
        CUT,
        FLIP
    }

    private interface Outcome {
        void check(LogFixture story, Path file, int position) throws IOException;
    }

    @ParameterizedTest
    @EnumSource
    void whatCanBeRebuiltIsRebuilt(Harm harm) throws IOException {
        LogFixture whole = written();
        for (String suffix : List.of(".idx", ".producers", "checkpoint")) {
            harmEveryByte(harm, whole.files(suffix), (story, file, position) -> {
                if (suffix.equals("checkpoint") && position < ESSENTIAL_BYTES) {
                    assertThat(story.directory.damaged().get(ID)).contains("checkpoint cannot be used");
                    return;
                }
                story.log = story.directory.openOrCreate(ID, story.config);
                for (long offset = 0; offset < whole.log.endOffset(); offset++) {
                    assertThat(story.read(offset, 1)).isEqualTo(whole.read(offset, 1));
                }
                assertThat(story.log.abortedBetween(0, 99)).isEqualTo(whole.log.abortedBetween(0, 99));
                assertThat(story.log.producers()).isEqualTo(whole.log.producers());
                story.log.truncateTo(8);
                assertThat(story.log.producer(7).orElseThrow().transactionFirstOffset())
                        .isEqualTo(6);
            });
        }
    }

    @Test
    void aCheckpointDamagedUnderAnOpenLogDoesNotStopATruncation() throws IOException {
        LogFixture whole = written();
        whole.log.truncateTo(CHECKPOINTED + 2);
        Path checkpoint = whole.files("checkpoint").get(0);
        for (int position = 0; position < written().disk.size(checkpoint); position++) {
            LogFixture story = written();
            story.flipByte(checkpoint, position, 0x10);

            story.log.truncateTo(CHECKPOINTED + 2);

            assertThat(story.log.producers()).isEqualTo(whole.log.producers());
            story.checkpoint();
            story.disk.processCrash();
            story.open();
            assertThat(story.records()).isEqualTo(whole.records());
        }
    }

    @ParameterizedTest
    @EnumSource
    void theUnsyncedTailIsCutAtTheDamageAndAShortSyncedSegmentIsReported(Harm harm) throws IOException {
        LogFixture whole = written();
        harmEveryByte(harm, whole.files(".log"), (story, file, position) -> {
            RecordBatch hit = batchAt(whole.disk.readAll(file), position);
            int inBatch = position - hit.bytes().arrayOffset();
            if (hit.baseOffset() < CHECKPOINTED && harm == Harm.CUT) {
                assertThat(story.directory.damaged().get(ID)).contains("are not whole", file.toString());
                assertThat(story.disk.list(FOLDER)).isEqualTo(whole.disk.list(FOLDER));
                return;
            }
            story.log = story.directory.openOrCreate(ID, story.config);
            if (hit.baseOffset() < CHECKPOINTED) {
                assertThat(story.log.endOffset())
                        .as("synced bytes are never cut")
                        .isEqualTo(whole.log.endOffset());
                return;
            }
            // No checksum covers a leader epoch. One that has grown shows only when the next batch's is smaller.
            boolean inEpoch = harm == Harm.FLIP && inBatch >= 12 && inBatch < 16;
            assertThat(story.log.endOffset()).isBetween(hit.baseOffset(), inEpoch ? hit.endOffset() : hit.baseOffset());
            assertThat(story.records()).isEqualTo(whole.records().subList(0, (int) story.log.endOffset()));
        });
    }

    private static void harmEveryByte(Harm harm, List<Path> files, Outcome outcome) throws IOException {
        assertThat(files).isNotEmpty();
        Random random = new Random(3);
        for (Path file : files) {
            long sizeBytes = written().disk.size(file);
            for (int position = 0; position < sizeBytes; position++) {
                LogFixture story = written();
                story.disk.processCrash();
                if (harm == Harm.CUT) story.cutFile(file, position);
                else story.flipByte(file, position, 1 + random.nextInt(255));
                story.openDirectory();
                try {
                    outcome.check(story, file, position);
                } catch (AssertionError | IOException e) {
                    throw new AssertionError(harm + " at byte " + position + " of " + file, e);
                }
            }
        }
    }

    /** Transactions of two batches each, every other one aborted, with a checkpoint half way. */
    private static LogFixture written() throws IOException {
        LogFixture story = new LogFixture(small());
        for (int transaction = 0; transaction < 8; transaction++) {
            if (story.log.endOffset() == CHECKPOINTED) story.checkpoint();
            story.transact(7, 2 * transaction, "a=" + transaction);
            story.transact(7, 2 * transaction + 1, "b=" + transaction);
            story.end(7, transaction % 2 == 0 ? Marker.commit(0) : Marker.abort(0));
        }
        return story;
    }

    private static RecordBatch batchAt(ByteBuffer segment, int position) {
        List<RecordBatch> before = new ArrayList<>(RecordBatch.split(segment));
        before.removeIf(batch -> batch.bytes().arrayOffset() > position);
        return before.get(before.size() - 1);
    }
}
