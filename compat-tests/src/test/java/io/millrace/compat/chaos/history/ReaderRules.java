package io.millrace.compat.chaos.history;

import static io.millrace.compat.chaos.history.Anomaly.Kind.OFFSET_WENT_BACK;
import static io.millrace.compat.chaos.history.Anomaly.Kind.SKIPPED_RECORD;

import io.millrace.compat.chaos.history.Event.EndOffset;
import io.millrace.compat.chaos.history.Event.Read;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** A consumer moves forward and misses nothing, and neither does a group as its partitions change hands. */
record ReaderRules(Facts facts, Consumer<Anomaly> report) {
    void check() {
        facts.grouped(Read.class, read -> List.of(read.pass(), read.partition()))
                .forEach(this::checkPass);
        facts.grouped(
                        Read.class,
                        read -> List.of(read.pass().reader(), read.pass().isolation(), read.partition()))
                .forEach(this::checkAllPasses);
        facts.grouped(EndOffset.class, end -> List.of(end.consumer(), end.partition()))
                .forEach(this::checkEnds);
    }

    private void checkPass(List<Read> reads) {
        var owed = facts.owed(reads.get(0).partition(), reads.get(0).pass().isolation());
        for (int i = 1; i < reads.size(); i++) {
            Read before = reads.get(i - 1);
            Read read = reads.get(i);
            var due = owed.higherEntry(before.offset());
            if (read.offset() <= before.offset()) {
                report.accept(
                        Anomaly.of(OFFSET_WENT_BACK, read.pass() + " went back in " + read.partition(), before, read));
            } else if (due != null && due.getKey() < read.offset()) {
                String summary = read.pass() + " skipped " + read.partition() + " offset " + due.getKey();
                report.accept(Anomaly.of(SKIPPED_RECORD, summary, before, read, due.getValue()));
            }
        }
    }

    private void checkAllPasses(List<Read> reads) {
        Set<Long> offsets = new HashSet<>();
        Read furthest = reads.get(0);
        for (Read read : reads) {
            offsets.add(read.offset());
            if (read.offset() > furthest.offset()) furthest = read;
        }
        for (Read due : facts.owed(furthest.partition(), furthest.pass().isolation())
                .headMap(furthest.offset())
                .values()) {
            if (!offsets.contains(due.offset())) {
                String summary =
                        furthest.pass().reader() + " never read " + due.partition() + " offset " + due.offset();
                report.accept(Anomaly.of(SKIPPED_RECORD, summary, furthest, due));
                return;
            }
        }
    }

    private void checkEnds(List<EndOffset> ends) {
        for (int i = 1; i < ends.size(); i++) {
            EndOffset end = ends.get(i);
            if (end.offset() < ends.get(i - 1).offset()) {
                report.accept(Anomaly.of(
                        OFFSET_WENT_BACK, "the end of " + end.partition() + " went back", ends.get(i - 1), end));
            }
        }
    }
}
