package io.millrace.log.partition;

import static io.millrace.log.partition.LogModel.NO_PRODUCER;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.batch.Marker;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.directory.LogDirectory;
import io.millrace.log.journal.JournalLimits;
import io.millrace.log.journal.SyncJournal;
import io.millrace.log.model.LogAppendInfo;
import io.millrace.log.model.LogConfig;
import io.millrace.log.model.ProducerStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;

/** Does random things to one log, stops its disk at a random operation, and compares what recovers with a model. */
final class LogSimulation {
    private static final int PRODUCERS = 3;

    private final Random random;
    private final LogFixture story;
    private final LogModel model = new LogModel();
    private final boolean compacts;
    private final JournalLimits journalLimits;

    /** The journal's rounds and the syncs that were requested, which run in any order. */
    private final List<Runnable> background = new ArrayList<>();

    /** All below this must survive a power cut. */
    private long durableOffset;

    private long durableStartOffset;

    /** The highest that the high watermark has been. Only an unclean election truncates below it. */
    private long committedOffset;

    private boolean truncating;

    /** Where the log was last sent, or null if it has one directory or a crash left that in doubt. */
    private Path destination;

    int completedMoves;

    LogSimulation(long seed, boolean moves) throws IOException {
        random = new Random(seed * 0x9E3779B97F4A7C15L);
        compacts = random.nextBoolean();
        story = new LogFixture(
                LogConfig.builder()
                        .segmentBytes(300 + random.nextInt(1500))
                        .indexIntervalBytes(random.nextInt(300))
                        .preallocate(random.nextInt(4) == 0)
                        .compacts(compacts)
                        .deletes(!compacts || random.nextBoolean())
                        .retentionBytes(1500 + random.nextInt(3000))
                        .minCleanableDirtyRatio(0.1)
                        .deleteRetentionMs(40_000),
                seed);
        int journalFileBytes = 1024 << random.nextInt(3);
        journalLimits = new JournalLimits(
                journalFileBytes, 2 + random.nextInt(4), 200 + random.nextInt(600), journalFileBytes / 2);
        if (moves) story.addDirectory(story.disk);
        startJournal();
    }

    void step() throws IOException {
        if (random.nextInt(12) == 0) story.disk.failAfter(random.nextInt(40));
        try {
            if (story.logs != null && random.nextInt(4) == 0) move();
            else act();
        } catch (IOException e) {
            if (!story.disk.hasStopped()) throw e;
        }
        if (story.disk.hasStopped()) crash();
        else assertThat(story.failures).isEmpty();
    }

    void finish() throws IOException {
        crash();
        if (story.logs != null) finishMoving();
        append();
        story.restart();
        assertThat(story.log.endOffset()).isEqualTo(model.endOffset());
        verify();
    }

    private void act() throws IOException {
        PartitionLog log = story.log;
        switch (random.nextInt(40)) {
            case 0 -> durableOffset = log.sync();
            case 1 -> story.checkpoint();
            case 2 -> story.directory.enforceRetention();
            case 3, 4 -> compact();
            case 5 -> truncate();
            case 6 -> deleteRecords();
            case 7 -> appendToFullDisk();
            case 8 -> verify();
            case 9, 10, 11 -> {
                log.advanceHighWatermark(log.endOffset() - random.nextInt(3));
                committedOffset = Math.max(committedOffset, log.highWatermark());
            }
            case 12, 13, 14, 15, 16 -> requestSync();
            case 17, 18, 19, 20, 21, 22 -> {
                if (!background.isEmpty())
                    background.remove(random.nextInt(background.size())).run();
            }
            case 23 -> story.directories().forEach(LogDirectory::maintain);
            default -> append();
        }
    }

    private void move() throws IOException {
        if (random.nextInt(story.logs.moves().isEmpty() ? 2 : 20) == 0) {
            Path root = random.nextBoolean() ? LogFixture.ROOT : LogFixture.OTHER_ROOT;
            destination = null;
            story.startMove(root);
            if (!story.disk.hasStopped()) destination = root;
            return;
        }
        LogDirectory before = story.directory;
        if (random.nextInt(8) == 0) story.disk.failAfter(random.nextInt(150));
        story.disk.duringSyncs(this::appendMeanwhile);
        story.stepMove(1 + random.nextInt(3000));
        story.disk.duringSyncs(() -> {});
        if (story.directory != before) completedMoves++;
    }

    private void appendMeanwhile() {
        if (story.disk.hasStopped() || random.nextInt(4) > 0) return;
        try {
            append();
            requestSync();
        } catch (IOException e) {
            if (!story.disk.hasStopped()) throw new UncheckedIOException(e);
        }
    }

    private void finishMoving() throws IOException {
        while (!story.logs.moves().isEmpty()) story.stepMove(1000);
        if (destination != null) assertThat(story.directory.path()).isEqualTo(destination);
        story.restart();
        story.checkpoint();
        List<Path> folders = new ArrayList<>();
        for (LogDirectory directory : story.directories())
            story.disk.list(directory.path()).stream()
                    .filter(story.disk::isDirectory)
                    .forEach(folders::add);
        assertThat(folders).containsExactly(story.directory.path().resolve("orders-0"));
    }

    private void startJournal() {
        background.clear();
        for (LogDirectory directory : story.directories())
            directory.startJournal(new SyncJournal.Setup(journalLimits, background::add, random));
    }

    private void requestSync() {
        long endOffset = story.log.endOffset();
        int epoch = story.epoch;
        story.log.requestSync(background::add, failure -> {
            if (failure != null) return;
            // Every truncation begins a new epoch.
            if (story.epoch == epoch) assertThat(story.log.syncedOffset()).isGreaterThanOrEqualTo(endOffset);
            durableOffset = Math.max(durableOffset, story.log.syncedOffset());
        });
    }

    private void append() throws IOException {
        long producerId = random.nextInt(PRODUCERS + 2) - 2L;
        if (producerId < 0) producerId = NO_PRODUCER;
        int before = model.endOffset();
        if (model.openAt(before).containsKey(producerId) && random.nextInt(3) > 0) {
            Marker marker = random.nextBoolean() ? Marker.commit(0) : Marker.abort(0);
            model.entries.add(new LogModel.Entry(marker.type().name(), producerId, story.epoch));
            story.end(producerId, marker);
            return;
        }
        int sequence = model.nextSequence(producerId);
        String[] records = new String[1 + random.nextInt(3)];
        for (int i = 0; i < records.length; i++) {
            records[i] = "k" + random.nextInt(12) + (random.nextInt(5) == 0 ? "" : "=" + random.nextInt());
            model.entries.add(new LogModel.Entry(records[i], producerId, story.epoch));
        }
        LogAppendInfo appended =
                producerId == NO_PRODUCER ? story.append(records) : story.transact(producerId, sequence, records);
        assertThat(appended.baseOffset()).isEqualTo(before);
    }

    private void appendToFullDisk() throws IOException {
        story.disk.capacityBytes(story.disk.usedBytes() + random.nextInt(60));
        int before = model.endOffset();
        try {
            append();
            requestSync();
            while (!background.isEmpty()) background.remove(0).run();
        } catch (IOException e) {
            if (story.disk.hasStopped()) throw e;
            model.truncateTo(before);
            story.checkpoint();
            story.directory.compact();
        } finally {
            story.disk.capacityBytes(Long.MAX_VALUE);
        }
    }

    private void compact() {
        story.log.allowRemovalBelow(story.log.cleanedOffset());
        story.directory.compact();
    }

    private void truncate() throws IOException {
        long lowest = compacts || random.nextInt(4) > 0 ? committedOffset : story.log.startOffset();
        long end = story.log.endOffset();
        long wanted = Math.max(lowest, end - random.nextInt(20));
        long offset = story.batches().stream()
                .mapToLong(RecordBatch::baseOffset)
                .filter(base -> base >= wanted)
                .min()
                .orElse(end);
        if (offset == end) return;
        durableOffset = Math.min(durableOffset, offset);
        truncating = true;
        story.log.truncateTo(offset);
        truncating = false;
        assertThat(story.log.endOffset()).isEqualTo(offset);
        model.truncateTo(offset);
        durableOffset = offset;
        committedOffset = Math.min(committedOffset, offset);
        story.epoch++;
    }

    private void deleteRecords() throws IOException {
        if (!story.config.deletes()) return;
        long offset = Math.min(story.log.highWatermark(), story.log.startOffset() + random.nextInt(8));
        if (offset <= story.log.startOffset()) return;
        story.log.advanceStartOffset(offset);
        durableStartOffset = offset;
    }

    private void crash() throws IOException {
        // After a mere process crash, half a truncation could still be undone by the next power cut, as it may be.
        boolean power = truncating || random.nextInt(3) > 0;
        long keptOffset = story.log.endOffset();
        for (boolean opened = false; !opened; power = random.nextBoolean()) {
            if (power) keptOffset = durableOffset;
            if (power) story.disk.powerCut();
            else story.disk.processCrash();
            if (random.nextInt(3) == 0) story.disk.failAfter(random.nextInt(15));
            try {
                story.open();
                opened = !story.disk.hasStopped();
            } catch (IOException e) {
                if (!story.disk.hasStopped()) throw e;
            }
        }
        story.disk.failAfter(Integer.MAX_VALUE);
        story.failures.clear();
        startJournal();
        truncating = false;
        PartitionLog log = story.log;
        assertThat(log.endOffset()).isBetween(keptOffset, (long) model.endOffset());
        assertThat(log.startOffset()).isBetween(durableStartOffset, committedOffset);
        model.truncateTo(log.endOffset());
        durableOffset = Math.max(durableOffset, log.syncedOffset());
        committedOffset = Math.min(committedOffset, log.endOffset());
        story.epoch++;
        verify();
    }

    private void verify() throws IOException {
        PartitionLog log = story.log;
        assertThat(log.endOffset()).isEqualTo(model.endOffset());
        List<String> stored = story.records();
        for (String line : stored) {
            int offset = Integer.parseInt(line.substring(0, line.indexOf(':')));
            assertThat(line).isEqualTo(offset + ":" + model.entries.get(offset).content());
        }
        if (!compacts) assertThat(stored).hasSize((int) (log.endOffset() - log.startOffset()));
        if (log.endOffset() > log.startOffset()) {
            assertThat(log.lastBatchEpoch())
                    .isEqualTo(model.entries.get(model.endOffset() - 1).epoch());
        }

        Map<Long, Long> open = model.openAt(model.endOffset());
        for (long id = 0; id < PRODUCERS; id++) {
            assertThat(log.producer(id)
                            .map(ProducerStatus::transactionFirstOffset)
                            .orElse(-1L))
                    .isEqualTo(open.getOrDefault(id, -1L));
            assertThat(log.producer(id).map(ProducerStatus::lastSequence).orElse(-1))
                    .isEqualTo(model.nextSequence(id) - 1);
        }
        long stable = model.openAt(log.highWatermark()).values().stream().reduce(log.highWatermark(), Math::min);
        assertThat(log.lastStableOffset()).isEqualTo(Math.max(stable, log.startOffset()));

        NavigableMap<Long, String> expected = model.committed(log.startOffset(), log.lastStableOffset());
        NavigableMap<Long, String> read = readCommitted();
        if (compacts) assertThat(table(read)).isEqualTo(table(expected));
        else assertThat(read).isEqualTo(expected);
    }

    /** As a consumer does it, with the aborted list of one batch at a time. */
    private NavigableMap<Long, String> readCommitted() throws IOException {
        NavigableMap<Long, String> read = new TreeMap<>();
        for (RecordBatch batch : story.batches()) {
            if (batch.isControl()) continue;
            Set<Long> aborted = new HashSet<>();
            story.log
                    .abortedBetween(batch.baseOffset(), batch.endOffset())
                    .forEach(abort -> aborted.add(abort.producerId()));
            if (aborted.contains(batch.producerId())) continue;
            batch.forEachRecord(stored -> read.put(
                    stored.offset(), model.entries.get((int) stored.offset()).content()));
        }
        return new TreeMap<>(read.subMap(story.log.startOffset(), story.log.lastStableOffset()));
    }

    private static Map<String, String> table(NavigableMap<Long, String> records) {
        Map<String, String> table = new HashMap<>();
        for (String content : records.values()) {
            String[] parts = content.split("=", 2);
            if (parts.length == 1) table.remove(parts[0]);
            else table.put(parts[0], parts[1]);
        }
        return table;
    }
}
