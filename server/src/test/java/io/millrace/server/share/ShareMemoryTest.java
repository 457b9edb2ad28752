package io.millrace.server.share;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.client.consumer.AbortedTransactions;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.consumer.ReplyBudget;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class ShareMemoryTest {
    private final ShareMemory memory = new ShareMemory(4 << 20);

    @Test
    void aPartitionThatFoundNoRoomForAReplyIsWokenOnceThereIsSome() {
        var wakes = new AtomicInteger();
        memory.addReplies(2 << 20);
        assertThat(memory.hasRoomForReplies(wakes::incrementAndGet)).isFalse();
        memory.addReplies(-(1 << 20));
        assertThat(wakes).hasValue(0);
        memory.addReplies(-1);
        memory.addReplies(-1);
        assertThat(wakes).hasValue(1);
    }

    @Test
    void aFullCoordinatorLeavesAPartitionOnlyItsReserve() {
        assertThat(memory.roomBeside(10, false)).isEqualTo(4096);
        assertThat(memory.roomBeside(10, true)).isEqualTo(22);
    }

    @Test
    void aDeadJobWhoseHeadersWouldFillTheHeapIsNotDecoded() {
        var builder = new BatchBuilder().add(0, null, null).add(0, null, null);
        builder.add(0, null, null, Collections.nCopies(100_000, new LogRecord.Header("", null)));
        ShareBatch batch = ShareBatch.listOf(
                        0, List.of(new RecordBatch(builder.build())), new AbortedTransactions(null), false)
                .get(0);
        var dead = new OffsetRanges<Integer>();
        dead.put(1, 2, 1);

        assertThat(batch.read(dead, new ReplyBudget(new ReadLimits(4 << 20, 100, false), 8 << 20)))
                .extracting(LogRecord::offset)
                .containsExactly(1L);
    }
}
