package io.millrace.server.simulation;

import static java.time.Duration.ofMillis;

import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.disk.DiskFile;
import io.millrace.log.disk.SimulatedDisk;
import io.millrace.log.journal.JournalReplay;
import io.millrace.log.partition.PartitionLog;
import io.millrace.log.segment.PartitionFolder;
import io.millrace.server.replica.Replica;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.IsolationLevel;

/**
 * Flips single bits in replicas' files, with the broker up or down, and in the sync journal. Damage to a segment or a
 * checkpoint counts as the loss of that replica until it is gone. The scrub comes seconds later, so clients, followers and
 * recovery get there first.
 */
final class BitFlips {
    private static final String SEGMENT = ".log";
    private static final String INDEX = ".idx";
    private static final String CHECKPOINT = "checkpoint";
    private static final List<String> KINDS = List.of(SEGMENT, SEGMENT, SEGMENT, INDEX, CHECKPOINT, ".producers");

    private record Flip(Path file, int position, int bit) {}

    /** A file's content just after a flip. The damage is there for as long as the file still begins with that. */
    private record Flipped(Machine machine, Path file, ByteBuffer content) {
        boolean lasts() throws IOException {
            if (!machine.disk.exists(file)) return false;
            ByteBuffer now = machine.disk.readAll(file);
            return now.limit(Math.min(now.limit(), content.limit())).equals(content);
        }
    }

    private final Cluster cluster;
    private final List<Flipped> flipped = new ArrayList<>();
    private int damagedSegments;

    BitFlips(Cluster cluster) {
        this.cluster = cluster;
    }

    void start() {
        if (!cluster.isStormy()) return;
        Machine machine = cluster.anyOf(cluster.machines);
        if (cluster.random.nextInt(8) == 0) io(() -> flipInJournal(machine));
        else io(() -> flipInPartition(machine, cluster.anyOf(KINDS)));
        cluster.time.schedule(cluster.anyTime(20, 600), this::start);
    }

    void awaitHealing() {
        Progress.await(cluster, () -> damagedSegments == 0 ? Optional.empty() : Optional.of("damage is not healed"));
    }

    private void flipInPartition(Machine machine, String kind) throws IOException {
        List<History> held = cluster.ledger.heldBy(machine.nodeId).stream()
                .filter(history -> mayDamage(history, machine.nodeId))
                .toList();
        if (held.isEmpty()) return;
        History history = cluster.anyOf(held);
        List<Path> files = filesOf(machine, history, kind);
        if (files.isEmpty()) return;
        Path file = cluster.anyOf(files);
        ByteBuffer bytes = machine.disk.readAll(file);
        int position = kind.equals(SEGMENT) ? placeInSegment(bytes) : cluster.random.nextInt(bytes.limit());
        var flip = new Flip(file, position, cluster.random.nextInt(8));
        apply(machine, flip);
        // Only the index says where the gaps are, so without it a batch can move unseen into one, even a later one.
        if (history.isCompacted && damagesBothASegmentAndItsIndex(machine, file, kind)) history.budget.waive();
        flipped.add(new Flipped(machine, file, machine.disk.readAll(file)));
        if (kind.equals(SEGMENT)) {
            damagedSegments++;
            history.budget.damage(machine.nodeId);
            if (cluster.random.nextInt(3) == 0) consume(machine, history, PartitionFolder.numberOf(file, SEGMENT));
            cluster.time.schedule(cluster.anyTime(0, 5000), () -> scrubUntilSound(machine, history, flip));
        } else if (kind.equals(CHECKPOINT)) {
            history.budget.damage(machine.nodeId);
            awaitReplacement(machine, history, file, machine.disk.readAll(file));
        }
    }

    private boolean damagesBothASegmentAndItsIndex(Machine machine, Path file, String kind) throws IOException {
        if (!(kind.equals(SEGMENT) || kind.equals(INDEX))) return false;
        Path other = Path.of(file.toString().replace(kind, kind.equals(INDEX) ? SEGMENT : INDEX));
        for (Flipped earlier : flipped) {
            if (earlier.machine.equals(machine) && earlier.file.equals(other) && earlier.lasts()) return true;
        }
        return false;
    }

    /** The other consumers are mostly at the end of the log, and would seldom meet the damage. */
    private void consume(Machine machine, History history, long offset) {
        int epoch = history.stored().orElseThrow().leaderEpoch();
        new Requests(cluster)
                .fetch(machine.nodeId, history.key, epoch, offset, IsolationLevel.READ_UNCOMMITTED, answer -> {});
    }

    /** The journal matters only after a power cut. Any of the broker's replicas may then lack what it had synced. */
    private void flipInJournal(Machine machine) throws IOException {
        if (machine.process().isEmpty() || !cluster.ledger.affords(machine.nodeId, LossBudget.Loss.DISK)) return;
        machine.cutPower();
        cluster.time.schedule(cluster.anyTime(10, 2000), machine::start);
        for (Path file : machine.disk.list(machine.path())) {
            if (!JournalReplay.isJournalFile(file)) continue;
            ByteBuffer bytes = machine.disk.readAll(file);
            int usedBytes = bytes.limit();
            while (usedBytes > 0 && bytes.get(usedBytes - 1) == 0) usedBytes--;
            if (usedBytes == 0) continue;
            apply(machine, new Flip(file, cluster.random.nextInt(usedBytes), cluster.random.nextInt(8)));
            cluster.ledger.onLoss(machine.nodeId, LossBudget.Loss.DISK);
        }
    }

    private void apply(Machine machine, Flip flip) throws IOException {
        cluster.note("broker %d: bit %d of byte %d of %s flips", machine.nodeId, flip.bit, flip.position, flip.file);
        cluster.tally.add(Tally.Count.BITS_FLIPPED);
        byte changed = (byte) (machine.disk.readAll(flip.file).get(flip.position) ^ (1 << flip.bit));
        try (DiskFile opened = machine.disk.open(flip.file)) {
            opened.write(ByteBuffer.wrap(new byte[] {changed}), flip.position);
            opened.sync();
        }
    }

    /** Faults that ignore the budget, and a lowered minimum, could leave no sound copy of the others. */
    private static boolean mayDamage(History history, int nodeId) {
        return history.isPromised()
                && history.flush != TopicRules.Flush.IN_BACKGROUND
                && !history.topicName.equals(Workload.RETUNED.topicName())
                && !history.topicName.equals(Workload.PASSING.topicName())
                && history.stored().orElseThrow().hasSufficientIsr()
                && !history.budget.isDamaged(nodeId)
                && history.budget.affords(nodeId, LossBudget.Loss.DISK);
    }

    private static List<Path> filesOf(Machine machine, History history, String kind) throws IOException {
        SimulatedDisk disk = machine.disk;
        Path folder = machine.path().resolve(history.toString());
        List<Path> files = new ArrayList<>();
        if (!disk.isDirectory(folder)) return files;
        for (Path file : disk.list(folder)) {
            if (file.toString().endsWith(kind) && disk.size(file) > 0) files.add(file);
        }
        return files;
    }

    /** Mostly in what a batch's CRC leaves out, and there often in the last byte of its offset, for a small move. */
    private int placeInSegment(ByteBuffer segment) {
        List<Integer> starts = new ArrayList<>();
        for (int at = 0; at + RecordBatch.HEADER_BYTES <= segment.limit(); ) {
            int sizeBytes = new RecordBatch(segment.slice(at, RecordBatch.HEADER_BYTES)).sizeBytes();
            if (sizeBytes < RecordBatch.HEADER_BYTES || sizeBytes > segment.limit() - at) break;
            starts.add(at);
            at += sizeBytes;
        }
        return switch (starts.isEmpty() ? 0 : cluster.random.nextInt(3)) {
            case 0 -> cluster.random.nextInt(segment.limit());
            case 1 -> cluster.anyOf(starts) + Long.BYTES - 1;
            default -> cluster.anyOf(starts) + cluster.random.nextInt(RecordBatch.CHECKSUMMED_FROM);
        };
    }

    /** Once the scrub finds nothing, the audit reads the whole log again, and fails if the scrub was wrong. */
    private void scrubUntilSound(Machine machine, History history, Flip flip) {
        Optional<PartitionLog> log = logOf(machine, history);
        log.ifPresent(open -> io(() -> {
            for (long offset = open.startOffset();
                    offset < open.endOffset() && open.health().damage().isEmpty(); )
                offset = open.check(offset, Long.MAX_VALUE).endOffset();
        }));
        if (log.filter(open -> open.health().damage().isEmpty()).isPresent()) {
            damagedSegments--;
            history.budget.heal(machine.nodeId);
        } else {
            if (log.filter(open -> needsOperator(machine, history, open)).isPresent()) {
                machine.crash();
                io(() -> apply(machine, flip));
                machine.start();
            }
            cluster.time.schedule(ofMillis(300), () -> scrubUntilSound(machine, history, flip));
        }
    }

    /**
     * The damage is in records that only the leader has, and no other replica is known to have all that is committed. To
     * give those records up is an operator's decision, for which putting the bit back stands in.
     */
    private boolean needsOperator(Machine machine, History history, PartitionLog log) {
        PartitionState state = history.stored().orElseThrow();
        return !cluster.isStormy()
                && state.isr().equals(List.of(machine.nodeId))
                && state.eligible().isEmpty()
                && log.health().damage().get(0).endOffset() > history.committedEnd();
    }

    private void awaitReplacement(Machine machine, History history, Path file, ByteBuffer damaged) {
        io(() -> {
            boolean replaced =
                    !machine.disk.exists(file) || !machine.disk.readAll(file).equals(damaged);
            if (replaced && logOf(machine, history).isPresent()) history.budget.heal(machine.nodeId);
            else cluster.time.schedule(ofMillis(300), () -> awaitReplacement(machine, history, file, damaged));
        });
    }

    private static Optional<PartitionLog> logOf(Machine machine, History history) {
        return machine.process().stream()
                .flatMap(process -> process.node.replicas().all().stream())
                .filter(replica -> replica.key().equals(history.key))
                .map(Replica::log)
                .findFirst();
    }

    private interface Io {
        void run() throws IOException;
    }

    private static void io(Io work) {
        try {
            work.run();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
