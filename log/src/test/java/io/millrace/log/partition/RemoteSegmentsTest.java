package io.millrace.log.partition;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.bucket.Bucket;
import io.millrace.log.bucket.FileBucket;
import io.millrace.log.model.AbortedTransaction;
import io.millrace.log.model.ManifestSummary;
import io.millrace.log.model.OversizePolicy;
import io.millrace.log.model.TierConfig;
import io.millrace.log.model.TimestampOffset;
import io.millrace.log.remote.ManifestEdit;
import io.millrace.log.remote.NotCached;
import io.millrace.log.remote.RemoteCheck;
import io.millrace.log.remote.RemoteFolder;
import io.millrace.log.remote.RemoteReader;
import io.millrace.log.remote.RemoteSlice;
import io.millrace.log.remote.Stamp;
import io.millrace.log.segment.DamagedFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A log on a simulated disk, and a bucket in a directory. Downloads run only when the test lets them. */
class RemoteSegmentsTest {
    private static final ManifestEdit.Layout SMALL = new ManifestEdit.Layout(150, 3);

    private final LogFixture local = new LogFixture(LogFixture.small().tier(new TierConfig(-1, -1, true, 0, -1)));
    private final Deque<Runnable> downloads = new ArrayDeque<>();
    private final RemoteFolder folder;
    private final Path root;
    private RemoteReader reader = new RemoteReader(8 << 20, downloads::add, () -> 0);
    private ManifestSummary committed = ManifestSummary.NONE;
    private int sequence;
    private int downloaded;

    private interface Query<T> {
        T run() throws NotCached, IOException;
    }

    RemoteSegmentsTest(@TempDir Path root) throws IOException {
        this.root = root;
        folder = new RemoteFolder(new FileBucket(root), "p/");
    }

    @Test
    void aMissingDirectoryIsNeitherEmptyNorCreated() {
        var bucket = new FileBucket(root.resolve("absent"));
        assertThatThrownBy(() -> bucket.list("v1/")).hasMessageContaining("Create or mount it");
        assertThatThrownBy(() -> bucket.put("v1/a", ByteBuffer.allocate(1))).hasMessageContaining("Create or mount it");
        assertThat(root.resolve("absent")).doesNotExist();
    }

    @Test
    void everyOffsetReadsBackThroughPagesAfterTheManifestIsTrimmed() throws IOException {
        local.appendMany(80);
        uploadAll();
        ManifestEdit edit = edit();
        edit.trim(12, Long.MIN_VALUE, -1);
        commit(edit);

        for (long offset = 12; offset < committed.endOffset(); offset++) {
            assertThat(batchesAt(offset).get(0).bytes()).isEqualTo(local.read(offset, 1));
        }
        assertThat(folder.bucket().list("p/pages/")).hasSizeGreaterThan(1);
        assertThat(folder.orphans(committed.manifest())).isEmpty();
        assertThat(RemoteCheck.run(folder, committed.manifest(), 0, () -> false).problems())
                .isEmpty();
    }

    @Test
    void aCheckThatStopsAtEveryBlockCountsEachRecordAndSegmentOnce() throws IOException {
        local.appendMany(40);
        uploadAll();
        long records = 0;
        int segments = 0;
        for (long offset = 0; offset >= 0; ) {
            RemoteCheck part = RemoteCheck.run(folder, committed.manifest(), offset, () -> true);
            records += part.records();
            segments += part.segments();
            offset = part.nextOffset();
        }
        assertThat(records).isEqualTo(committed.endOffset());
        assertThat(segments).isEqualTo(folder.bucket().list("p/segments/").size());
    }

    @Test
    void aCheckPassesOverDeletedRecordsEvenIfTheyAreDamaged() throws IOException {
        local.appendMany(3);
        local.send(7, 0, 0, "a=deleted", "b=kept");
        local.appendMany(20);
        uploadAll();
        ManifestEdit edit = edit();
        edit.trim(4, Long.MIN_VALUE, -1);
        commit(edit);
        List<Path> segments;
        try (Stream<Path> files = Files.list(root.resolve("p/segments"))) {
            segments = files.sorted().toList();
        }
        byte[] first = Files.readAllBytes(segments.get(0));
        first[0] ^= 1;
        Files.write(segments.get(0), first);

        RemoteCheck check = RemoteCheck.run(folder, committed.manifest(), 0, () -> false);

        assertThat(check.problems()).isEmpty();
        assertThat(check.records()).isEqualTo(committed.endOffset() - 4);
        assertThat(check.segments()).isEqualTo(segments.size());
    }

    /** Redpanda's 7819. */
    @Test
    void aSegmentWaitsForItsTransactionsAndKnowsOfAnAbortInALaterOne() throws IOException {
        local.transact(7, 0, "k=aborted");
        local.appendMany(12);
        uploadAll();
        assertThat(committed.endOffset()).isZero();

        local.end(7, Marker.abort(0));
        uploadAll();
        RemoteSlice first = until(
                        () -> reader.read(folder, committed.manifest(), 0, 1, OversizePolicy.ALLOW_FIRST_BATCH))
                .orElseThrow();
        assertThat(first.aborted()).containsExactly(new AbortedTransaction(7, 0));
        assertThat(folder.endState(committed.manifest()).producers().find(7).isInTransaction())
                .isTrue();
    }

    /** Redpanda's 16479. */
    @Test
    void aSearchByTimeDownloadsOnlyWhatLeadsToItsAnswer() throws IOException {
        for (int n = 0; n < 80; n++, local.nowMs++) local.appendMany(1);
        uploadAll();
        long timeMs = local.nowMs - 40;

        assertThat(until(() -> reader.offsetAtTime(folder, committed.manifest(), timeMs, 0, Long.MAX_VALUE)))
                .contains(new TimestampOffset(timeMs, 40, 0));
        assertThat(downloaded).as("the manifest, a page, an index and a block").isEqualTo(4);
    }

    /** Aiven's 404. */
    @Test
    void readersThatAskAgainShareOneDownload() throws IOException {
        local.appendMany(10);
        uploadAll();
        for (int attempt = 0; attempt < 5; attempt++) {
            assertThatThrownBy(() -> reader.read(folder, committed.manifest(), 0, 1000, OversizePolicy.REFUSE))
                    .isInstanceOf(NotCached.class);
        }
        assertThat(downloads).hasSize(1);
    }

    /** KAFKA-15481. */
    @Test
    void manyReadersGetThroughACacheThatHoldsAFewEntries() throws IOException {
        local.appendMany(80);
        uploadAll();
        var nowNs = new AtomicLong();
        int cacheBytes = 256 << 10;
        reader = new RemoteReader(cacheBytes, downloads::add, nowNs::get);
        long[] positions = LongStream.range(0, 15).map(n -> 5 * n).toArray();
        for (int round = 0; LongStream.of(positions).min().orElseThrow() < committed.endOffset(); round++) {
            assertThat(round).isLessThan(2_000);
            for (int n = 0; n < positions.length; n++) {
                if (positions[n] == committed.endOffset()) continue;
                try {
                    ByteBuffer read = reader.read(
                                    folder, committed.manifest(), positions[n], 1, OversizePolicy.ALLOW_FIRST_BATCH)
                            .orElseThrow()
                            .batches();
                    assertThat(new RecordBatch(read).baseOffset()).isEqualTo(positions[n]++);
                } catch (NotCached notYet) {
                    assertThat(reader.cachedBytes()).isLessThanOrEqualTo(cacheBytes);
                }
            }
            while (!downloads.isEmpty()) downloads.remove().run();
            nowNs.addAndGet(Duration.ofMillis(250).toNanos());
            reader.tick();
        }
    }

    @Test
    void anObjectThatIsCutShortIsAnErrorAndTheNextReadTriesAgain() throws IOException {
        local.appendMany(6);
        uploadAll();
        Path segment = root.resolve(folder.bucket().list("p/segments/").get(0));
        byte[] whole = Files.readAllBytes(segment);
        Files.write(segment, Arrays.copyOf(whole, 100));
        assertThatThrownBy(() -> batchesAt(0)).isInstanceOf(DamagedFile.class);

        Files.write(segment, whole);
        assertThat(batchesAt(0)).isNotEmpty();
    }

    @Test
    void aDamagedLocalSegmentIsNotUploaded() throws IOException {
        local.appendMany(6);
        local.flipByte(local.files(".log").get(0), 65, 1);

        assertThatThrownBy(this::uploadAll).isInstanceOf(DamagedFile.class);
        assertThat(folder.bucket().list("p/")).isEmpty();
    }

    @Test
    void aFullDiskGivesUpWhatHasBeenUploadedAndNothingElse() throws IOException {
        local.appendMany(12);
        uploadAll();
        local.log.tiered().setCommitted(0, committed.endOffset());
        local.appendMany(12);
        local.commitAll();
        local.log.tiered().removeUploaded();
        assertThat(local.log.startOffset()).isZero();

        local.disk.capacityBytes(0);
        assertThatThrownBy(() -> local.appendMany(1)).isInstanceOf(IOException.class);
        local.log.tiered().removeUploaded();
        assertThat(local.log.startOffset()).isEqualTo(committed.endOffset());
        assertThat(local.log.tiered().logStartOffset()).isZero();
    }

    @Test
    void aLogThatLosesPowerWhileItRestartsFromTheBucketNeverHasTheEpochsWithoutTheProducers() throws IOException {
        local.epoch = 3;
        local.send(7, 0, 0, "k=v");
        local.appendMany(12);
        uploadAll();
        boolean finished = false;
        for (int operations = 0; !finished; operations++) {
            var follower = new LogFixture(LogFixture.small(), operations);
            follower.appendMany(2);
            follower.log.sync();
            RemoteFolder.EndState end = folder.endState(committed.manifest());
            follower.disk.failAfter(operations);
            try {
                follower.log.tiered().restartAt(end.offset(), end.epochs(), end.producers());
                finished = true;
            } catch (IOException cut) {
                assertThat(follower.disk.hasStopped()).isTrue();
            }
            follower.powerCut();
            if (finished) assertThat(follower.log.lastBatchEpoch()).isEqualTo(3);
            assertThat(follower.log.knowsProducer(7)).isEqualTo(follower.log.lastBatchEpoch() == 3);
            assertThat(follower.log
                                            .tiered()
                                            .producersAt(follower.log.endOffset())
                                            .find(7)
                                    != null
                            || follower.log.lastBatchEpoch() != 3)
                    .isTrue();
        }
    }

    @Test
    void aDeletionLeavesALinkThatLeadsToOtherObjects(@TempDir Path otherDisk) throws IOException {
        Files.createSymbolicLink(root.resolve("p"), otherDisk);
        Bucket bucket = folder.bucket();
        bucket.put("p/0/gone", ByteBuffer.allocate(1));
        bucket.put("p/1/kept", ByteBuffer.allocate(1));

        bucket.delete("p/0/gone");

        assertThat(bucket.get("p/1/kept").remaining()).isOne();
        assertThat(otherDisk.resolve("0")).doesNotExist();
    }

    private ManifestEdit edit() throws IOException {
        return new ManifestEdit(folder, committed.manifest(), new Stamp(0, ++sequence, 0), SMALL);
    }

    private void commit(ManifestEdit edit) throws IOException {
        ManifestEdit.Result result = edit.write();
        committed = result.summary();
        for (String name : result.garbage()) folder.delete(name);
    }

    private void uploadAll() throws IOException {
        local.commitAll();
        while (true) {
            Optional<TieredLog.Range> next = local.log.tiered().nextUpload(committed.endOffset());
            if (next.isEmpty()) return;
            ManifestEdit edit = edit();
            edit.append(local.log, next.get());
            commit(edit);
        }
    }

    private List<RecordBatch> batchesAt(long offset) throws IOException {
        return RecordBatch.split(
                until(() -> reader.read(folder, committed.manifest(), offset, 1000, OversizePolicy.REFUSE))
                        .orElseThrow()
                        .batches());
    }

    private <T> T until(Query<T> query) throws IOException {
        while (true) {
            try {
                return query.run();
            } catch (NotCached notYet) {
                downloads.remove().run();
                downloaded++;
                reader.tick();
            }
        }
    }
}
