package io.millrace.server.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.loop.SimulatedTime;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.consumer.ReplyBudget;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** On a heap that allows 8 MiB for decoding and 32 MiB for fetching. A loop that has not run yet keeps what it was given. */
class ReadMemoryTest {
    private static final int MIB = 1 << 20;

    private final SimulatedTime busy = new SimulatedTime();
    private final SimulatedTime free = new SimulatedTime();
    private final ReadMemory onBusy = ReadMemory.of(256 * MIB, busy);
    private final ReadMemory onFree = onBusy.on(free);

    @Test
    void usualReadsDecodeSideBySideAndALargeRecordWaitsForAllTheMemory() {
        var first = decode(onBusy, 100);
        var usual = decode(onFree, MIB);
        var large = decode(onFree, 7 * MIB);
        free.settle();
        assertThat(usual).isCompletedWithValue(true);
        assertThat(large).isNotDone();

        busy.settle();
        free.settle();
        assertThat(first).isCompletedWithValue(true);
        assertThat(large).isCompletedWithValue(true);
    }

    @Test
    void aReplyThatOutgrowsTheUsualMemoryEndsThereAndIsDecodedOnce() {
        List<Integer> taken = new ArrayList<>();
        var decoded = ReplyBudget.decode(onFree, new ReadLimits(MIB, 10, /* asText= */ true), budget -> {
            int records = 0;
            // Escaping makes each of these six times as large.
            while (takes(budget, 100_000)) records++;
            return taken.add(records);
        });
        free.settle();
        assertThat(decoded).isCompleted();
        assertThat(taken).containsExactly(3);
    }

    @Test
    void fetchesOfAllLoopsCountTogether() {
        var unanswered = onBusy.fetching().spend(32 * MIB, CompletableFuture::new);
        var next = onFree.fetching().spend(1, CompletableFuture::allOf);
        busy.settle();
        free.settle();
        assertThat(List.of(unanswered, next)).noneMatch(CompletableFuture::isDone);
    }

    /** Completes with whether the record fitted. */
    private static CompletableFuture<Boolean> decode(ReadMemory memory, int valueBytes) {
        return ReplyBudget.decode(memory, new ReadLimits(MIB, 1, false), budget -> takes(budget, valueBytes));
    }

    private static boolean takes(ReplyBudget budget, int valueBytes) {
        var batch = new BatchBuilder();
        batch.add(0, null, ByteBuffer.allocate(valueBytes), List.of());
        try (var cursor = new RecordCursor(new RecordBatch(batch.build()))) {
            cursor.open();
            return budget.take(cursor) != null;
        }
    }
}
