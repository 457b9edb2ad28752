package io.millrace.server.share;

import static io.millrace.server.common.AcknowledgeType.ACCEPT;
import static io.millrace.server.common.AcknowledgeType.REJECT;
import static io.millrace.server.common.AcknowledgeType.RELEASE;
import static io.millrace.server.common.AcknowledgeType.RENEW;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.share.ShareState;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.log.batch.BatchRewrite;
import io.millrace.log.batch.CompressionLevels;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.client.consumer.AbortedTransactions;
import io.millrace.server.common.AcknowledgeType;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.view.QueueConfig;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class DeliveriesTest {
    private static final BrokerConfig BROKER = BrokerConfig.of(Map.of());

    private final List<ShareBatch> log = new ArrayList<>();
    private Deliveries deliveries = open(new ShareState(7, 0, 0, 0, 0, 0, false, List.of()));
    private long nowNs;

    @Test
    void aJobThatIsHeldDelaysNoOtherAndCostsOneRange() {
        for (int batch = 0; batch < 200; batch++) append(new String[100]);
        assertThat(take("slow", 1)).isEqualTo("0x1");

        for (long first = 1; first < 20_000; first += 100) {
            long last = Math.min(first + 99, 19_999);
            assertThat(take("quick", 100)).isEqualTo(first + "-" + last + "x1");
            assertThat(answer("quick", first, last, ACCEPT)).isEqualTo(Errors.NONE);
        }

        assertThat(deliveries.records().all()).hasSize(1);
        assertThat(deliveries.startOffset()).isZero();
    }

    @Test
    void theLockLimitCountsOnlyWhatWorkersHold() {
        configure("share.partition.max.record.locks", "100", "share.retry.backoff.ms", "60000");
        append(new String[300]);

        assertThat(take("a", 500)).isEqualTo("0-99x1");
        assertThat(take("b", 500)).isEmpty();
        answer("a", 0, 99, RELEASE);
        assertThat(take("b", 500)).isEqualTo("100-199x1");
    }

    @Test
    void theBackOffDoublesUpToItsCapAndAlsoFollowsALockThatEnds() {
        configure("share.retry.backoff.ms", "1000", "share.retry.backoff.max.ms", "3000");
        append("k");
        take("a", 1);
        int count = 1;

        for (int waitMs : List.of(1000, 2000, 3000)) {
            if (count == 2) pass(30_000);
            else answer("a", 0, 0, RELEASE);
            pass(waitMs - 1);
            assertThat(take("a", 1)).isEmpty();
            pass(1);
            assertThat(take("a", 1)).isEqualTo("0x" + ++count);
        }
    }

    @Test
    void aRenewedLockLastsAndAnEndedOneCannotBeAcknowledged() {
        append("a", "b");
        take("a", 2);

        pass(29_000);
        answer("a", 1, 1, RENEW);
        pass(1_000);

        assertThat(answer("a", 0, 1, ACCEPT)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(take("b", 2)).isEqualTo("0x2");
        assertThat(answer("a", 1, 1, ACCEPT)).isEqualTo(Errors.NONE);
    }

    @Test
    void aFailingBatchComesWholeThenHalvedThenSinglyAndIsThenCountedDead() {
        append(new String[10]);
        List<String> seen = new ArrayList<>();

        for (int round = 0; round < 5; round++) {
            seen.add(take("a", 500));
            deliveries.releaseAll("a", false, nowNs);
        }

        assertThat(seen).containsExactly("0-9x1", "0-9x2", "0-9x3", "0-4x4", "0x5");
        assertThat(deliveries.takeUnstored().archivedCount()).isEqualTo(1);
        assertThat(deliveries.startOffset()).isEqualTo(1);
    }

    @Test
    void aKeyStaysBlockedThroughItsBackOffAndItsDeadLetter() {
        configure(
                "share.ordering", "key", "share.retry.backoff.ms", "100", "errors.deadletterqueue.topic.name", "dlq.a");
        append("a", "b", "a", null, null, "b");

        assertThat(take("w", 10)).isEqualTo("0-1x1 3-4x1");
        answer("w", 0, 0, RELEASE);
        answer("w", 1, 1, ACCEPT);
        assertThat(take("w", 10)).isEqualTo("5x1");
        pass(100);
        assertThat(take("w", 10)).isEqualTo("0x2");
        answer("w", 0, 0, REJECT);
        assertThat(take("w", 10)).isEmpty();
        deliveries.onDeadLettersWritten(0, 0);
        assertThat(take("w", 10)).isEqualTo("2x1");
    }

    @Test
    void theOrderIsRebuiltAfterAFailoverAndAfterItIsSwitchedOn() {
        append("a", "a", "a", "b");
        take("w", 2);
        configure("share.ordering", "key");
        answer("w", 1, 1, ACCEPT);
        assertThat(take("w", 10)).isEqualTo("3x1");

        deliveries = open(deliveries.takeUnstored());
        configure("share.ordering", "key");

        assertThat(take("w", 10)).isEqualTo("0x1 3x1");
    }

    @Test
    void retentionFreesAKeyAndIsCountedButSparesALock() {
        configure("share.ordering", "key");
        append("a", "b", "b", "b");
        take("w", 1);

        deliveries.expireBelow(2);

        assertThat(take("w", 10)).isEqualTo("2x1");
        assertThat(answer("w", 0, 0, ACCEPT)).isEqualTo(Errors.NONE);
        assertThat(deliveries.takeUnstored().expiredCount()).isEqualTo(1);
    }

    @Test
    void aRecordThatCompactionRemovedFreesItsKey() {
        configure("share.ordering", "key", "share.retry.backoff.ms", "60000");
        append("a", "a");
        take("w", 1);
        answer("w", 0, 0, RELEASE);

        compactKeeping(1);
        assertThat(take("w", 10)).isEqualTo("1x1");
    }

    @Test
    void aRecordThatCompactionRemovedWhileItWasLockedIsNotLockedAgain() {
        append("a", "b", "a", "a");
        take("w", 4);
        compactKeeping(1, 3);
        answer("w", 0, 3, RELEASE);
        assertThat(take("w", 10)).isEqualTo("1x2 3x2");
        assertThat(deliveries.records().size()).isEqualTo(2);
    }

    @Test
    void aDeadJobThatCompactionRemovedBeforeItsLetterIsStillCounted() {
        configure("errors.deadletterqueue.topic.name", "dlq.a");
        append("a", "a");
        take("w", 1);
        answer("w", 0, 0, REJECT);
        compactKeeping(1);
        assertThat(deliveries.takeUnstored().archivedCount()).isEqualTo(1);
    }

    @Test
    void onlyTheStartOfAHugeKeyIsRead() {
        configure("share.ordering", "key");
        String start = "k".repeat(64 << 10);
        append(start + "a", start + "b", "c");
        assertThat(take("w", 10)).isEqualTo("0x1 2x1");
    }

    @Test
    void aLackOfMemoryIsStoredAsAChange() {
        deliveries.setShortOfMemory(true);
        assertThat(deliveries.hasUnstored()).isTrue();
        assertThat(deliveries.takeUnstored().isShortOfMemory()).isTrue();
        assertThat(deliveries.hasUnstored()).isFalse();
    }

    @Test
    void aReceiptSettlesOnlyItsOwnDeliveryAndMayBeRepeated() {
        append("a");
        take(Status.RECEIPT, 1);
        pass(30_000);
        take(Status.RECEIPT, 1);

        assertThat(deliveries.acknowledge(new Receipt(7, 0, 1), ACCEPT, nowNs)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(deliveries.acknowledge(new Receipt(6, 0, 2), ACCEPT, nowNs)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(deliveries.acknowledge(new Receipt(7, 0, 2), ACCEPT, nowNs)).isEqualTo(Errors.NONE);
        assertThat(deliveries.acknowledge(new Receipt(7, 0, 2), ACCEPT, nowNs)).isEqualTo(Errors.NONE);
        assertThat(deliveries.acknowledge(new Receipt(7, 0, 2), RELEASE, nowNs)).isEqualTo(Errors.INVALID_RECORD_STATE);
    }

    @Test
    void aRepeatSucceedsOnlyIfItIsWhatHappened() {
        append("done", "dead");
        take(Status.RECEIPT, 2);
        deliveries.acknowledge(new Receipt(7, 0, 1), ACCEPT, nowNs);
        deliveries.acknowledge(new Receipt(7, 1, 1), REJECT, nowNs);
        deliveries = open(deliveries.takeUnstored());

        assertThat(deliveries.acknowledge(new Receipt(7, 0, 1), REJECT, nowNs)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(deliveries.acknowledge(new Receipt(7, 1, 1), ACCEPT, nowNs)).isEqualTo(Errors.INVALID_RECORD_STATE);
        assertThat(deliveries.acknowledge(new Receipt(7, 1, 1), REJECT, nowNs)).isEqualTo(Errors.NONE);
    }

    private Deliveries open(ShareState state) {
        return new Deliveries("test", state, state.nextOffset(), 0, QueueConfig.of(BROKER, Map.of()), nowNs);
    }

    private void configure(String... namesAndValues) {
        Map<String, String> own = new HashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) own.put(namesAndValues[i], namesAndValues[i + 1]);
        deliveries.reconfigure(QueueConfig.of(BROKER, own));
    }

    private void append(String... keys) {
        var builder = new BatchBuilder();
        for (String key : keys) builder.add(0, key == null ? null : UTF_8.encode(key), null);
        var batch = new RecordBatch(builder.build());
        batch.stamp(log.isEmpty() ? 0 : log.get(log.size() - 1).lastOffset + 1, 0);
        log.addAll(ShareBatch.listOf(batch.baseOffset(), List.of(batch), new AbortedTransactions(null), true));
    }

    /** Rewrites the first batch, and has it read again. */
    private void compactKeeping(int... indexes) {
        var kept = new BitSet();
        IntStream.of(indexes).forEach(kept::set);
        RecordBatch cleaned =
                BatchRewrite.retain(new RecordBatch(log.get(0).bytes), kept, 0, new CompressionLevels(-1, 9, 3));
        log.set(
                0,
                ShareBatch.listOf(0, List.of(cleaned), new AbortedTransactions(null), true)
                        .get(0));
        deliveries.settleMissing(log.get(0));
    }

    /** What was locked, as in {@code 0-4x1}: offsets and their delivery count. */
    private String take(String holder, int maxRecords) {
        var limits = new FetchLimits(maxRecords, Integer.MAX_VALUE, true, true);
        return deliveries
                .acquire(holder, limits, () -> deliveries.nextBatch(this::find, 0, () -> 50_000), nowNs)
                .deliveryCounts()
                .stream()
                .map(range -> range.first() + (range.size() > 1 ? "-" + range.last() : "") + "x" + range.value())
                .collect(Collectors.joining(" "));
    }

    private ShareBatch find(long offset, int readBytes) {
        return log.stream()
                .filter(batch -> batch.lastOffset >= offset)
                .findFirst()
                .orElse(null);
    }

    private Errors answer(String holder, long first, long last, AcknowledgeType type) {
        return deliveries.acknowledge(holder, List.of(new Acknowledgement(first, last, type)), nowNs);
    }

    private void pass(long ms) {
        nowNs += ms * 1_000_000;
        deliveries.onTime(nowNs);
    }
}
