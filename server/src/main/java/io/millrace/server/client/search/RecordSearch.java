package io.millrace.server.client.search;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.server.client.ClientException;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.client.LogQueries;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.consumer.GroupConsumer;
import io.millrace.server.client.consumer.ReadLimits;
import io.millrace.server.client.consumer.RecordFetcher;
import io.millrace.server.client.consumer.UnreadableRecord;
import io.millrace.server.common.Isolation;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * One step of a search. It merges the partitions by time, each in the order of its offsets, by always reading on in the one
 * whose next record comes first. It ends when its taker has enough or its budget is spent, and says what is left, so a
 * search keeps no state between steps. Owned by the client's loop.
 */
public final class RecordSearch {
    private static final long BUDGET_BYTES = 8 << 20;
    private static final Duration BUDGET_TIME = Duration.ofSeconds(1);
    private static final int READ_BYTES = 256 << 10;
    private static final int MAX_READ_RECORDS = 10_000;
    /** What a read costs however little it returns, and a record however small it is. */
    private static final int READ_OVERHEAD_BYTES = 16 << 10;

    private static final int RECORD_OVERHEAD_BYTES = 64;

    public enum Direction {
        FORWARD,
        BACKWARD
    }

    /**
     * What to look for.
     *
     * @param expectedRecords how many the taker is likely to need of one partition, matching or not
     */
    public record Query(Direction direction, Isolation isolation, Predicate<LogRecord> filter, int expectedRecords) {
        public static Query ofAll(Direction direction) {
            return new Query(direction, Isolation.READ_COMMITTED, record -> true, MAX_READ_RECORDS);
        }
    }

    /** Takes the matches, in order. */
    public interface Taker {
        /** Returns whether it wants more. */
        boolean take(FetchResult.Item match);
    }

    /**
     * What a step came to.
     *
     * @param left a range for each that was given
     * @param searched the records that were tested and are not in {@code left}
     */
    public record Step(List<SearchRange> left, long searched, List<GroupConsumer.Failure> failures) {}

    private final ClusterClient client;
    private final SearchLimiter limiter;
    private final Query query;
    private final Taker taker;
    private final RecordFetcher fetcher;
    private final Queue<PartitionSearch> queue = new PriorityQueue<>(
            Comparator.comparingLong((PartitionSearch each) -> each.rank).thenComparing(each -> each.partition));
    private final List<GroupConsumer.Failure> failures = new ArrayList<>();

    private long deadlineNs;
    private long spentBytes;
    private long searched;
    private boolean hasProgressed;
    private boolean abandoned;
    /** A log can only be read forward, so going backward takes windows of offsets, sized to fit one read. */
    private long windowOffsets;

    public RecordSearch(ClusterClient client, SearchLimiter limiter, Query query, Taker taker) {
        this.client = client;
        this.limiter = limiter;
        this.query = query;
        this.taker = taker;
        this.fetcher = new RecordFetcher(client, query.isolation());
        this.windowOffsets = query.expectedRecords();
    }

    /** Call it once. */
    public CompletableFuture<Step> run(List<SearchRange> ranges) {
        List<PartitionSearch> partitions =
                ranges.stream().map(PartitionSearch::new).toList();
        partitions.forEach(PartitionSearch::enqueue);
        return limiter.admit(() -> {
                    deadlineNs = client.loop().nowNs() + BUDGET_TIME.toNanos();
                    return proceed();
                })
                .thenApply(ended ->
                        new Step(partitions.stream().map(PartitionSearch::left).toList(), searched, failures));
    }

    public void abandon() {
        abandoned = true;
    }

    /** The bytes of a record's key, value and headers, and a little for the rest. */
    public static long sizeOf(LogRecord record) {
        long bytes = RECORD_OVERHEAD_BYTES + sizeOf(record.key()) + sizeOf(record.value());
        for (LogRecord.Header header : record.headers())
            bytes += RECORD_OVERHEAD_BYTES + header.key().length() + sizeOf(header.value());
        return bytes;
    }

    private static long sizeOf(@Nullable ByteBuffer field) {
        return field == null ? 0 : field.remaining();
    }

    private CompletableFuture<Void> proceed() {
        long startNs = client.loop().nowNs();
        while (!queue.isEmpty() && !abandoned) {
            PartitionSearch first = queue.remove();
            if (first.held.isEmpty()) {
                boolean isSpent = spentBytes >= BUDGET_BYTES || client.loop().nowNs() - deadlineNs >= 0;
                if (isSpent && hasProgressed) break;
                return first.read()
                        .thenCompose(bytes -> limiter.pay(bytes, startNs))
                        .thenCompose(paid -> proceed());
            }
            if (!taker.take(first.nextMatch())) break;
        }
        return completedFuture(null);
    }

    private boolean isForward() {
        return query.direction() == Direction.FORWARD;
    }

    private final class PartitionSearch {
        final TopicPartition partition;
        /** Read and not yet searched, in the search's order. The first is a match. */
        final Deque<LogRecord> held = new ArrayDeque<>();
        // What is not yet read.
        long startOffset;
        long endOffset;
        long rank;

        PartitionSearch(SearchRange range) {
            partition = range.partition();
            startOffset = range.startOffset();
            endOffset = range.endOffsetExclusive();
            rank = range.rank();
        }

        SearchRange left() {
            LogRecord next = held.peek();
            if (next == null) return new SearchRange(partition, startOffset, endOffset, rank);
            return isForward()
                    ? new SearchRange(partition, next.offset(), endOffset, rank)
                    : new SearchRange(partition, startOffset, next.offset() + 1, rank);
        }

        FetchResult.Item nextMatch() {
            var match = new FetchResult.Item(partition, held.remove());
            searched++;
            enqueue();
            return match;
        }

        /** Passes over what does not match, and takes its place in the queue unless it is finished. */
        void enqueue() {
            for (LogRecord next; (next = held.peek()) != null; held.remove(), searched++) {
                rank = isForward() ? next.timestamp() : -next.timestamp();
                if (query.filter().test(next)) break;
            }
            if (!held.isEmpty() || startOffset < endOffset) queue.add(this);
        }

        /** Completes with what the read cost, in bytes. */
        CompletableFuture<Long> read() {
            long fromOffset = isForward() ? startOffset : Math.max(startOffset, endOffset - windowOffsets);
            int records =
                    (int) Math.min(endOffset - fromOffset, isForward() ? query.expectedRecords() : MAX_READ_RECORDS);
            return fetcher.read(
                            new TreeMap<>(Map.of(partition, fromOffset)),
                            new ReadLimits(READ_BYTES, records, /* asText= */ true))
                    .thenCompose(fetched -> {
                        long bytes = fetched.items().stream()
                                .mapToLong(item -> sizeOf(item.record()))
                                .sum();
                        spentBytes += READ_OVERHEAD_BYTES + bytes;
                        return onRead(fromOffset, fetched, bytes).thenApply(taken -> READ_OVERHEAD_BYTES + bytes);
                    });
        }

        private CompletableFuture<Void> onRead(long fromOffset, FetchResult fetched, long bytes) {
            FetchResult.Progress progress = fetched.progress().get(partition);
            long reached = progress == null ? fromOffset : progress.nextOffset();
            ClientException error = fetched.errors().get(partition);
            if (isForward() ? reached > fromOffset : reached >= endOffset) {
                hold(fetched.items());
                if (isForward()) startOffset = Math.min(reached, endOffset);
                else endOffset = fromOffset;
                if (bytes < READ_BYTES / 3 && (bytes == 0 || windowOffsets < query.expectedRecords()))
                    windowOffsets = Math.min(2 * windowOffsets, Integer.MAX_VALUE);
            } else if (error instanceof UnreadableRecord place) {
                passOver(place);
            } else if (reached > fromOffset) {
                windowOffsets = Math.max(1, (reached - fromOffset) * 3 / 4);
            } else if (error != null && ClusterError.errorOf(error) == Errors.OFFSET_OUT_OF_RANGE) {
                return passOverDeleted(error);
            } else {
                // It stays out of the queue, and so is left for the next step.
                fail(requireNonNullElse(
                        error, ClusterError.ofRead(Errors.OFFSET_NOT_AVAILABLE, partition, "offset " + fromOffset)));
                return completedFuture(null);
            }
            enqueue();
            return completedFuture(null);
        }

        private void hold(List<FetchResult.Item> items) {
            hasProgressed = true;
            for (FetchResult.Item item : items) {
                if (item.record().offset() >= endOffset) break;
                if (isForward()) held.addLast(item.record());
                else held.addFirst(item.record());
            }
        }

        private void passOver(UnreadableRecord place) {
            long behind = Math.min(place.nextOffset().orElse(endOffset), endOffset);
            if (!isForward() && behind < endOffset) {
                windowOffsets = endOffset - behind;
                return;
            }
            fail(place);
            if (isForward()) startOffset = behind;
            else endOffset = place.offset();
        }

        /** Retention has overtaken the search. If not, the log has been cut short, and the rest is given up. */
        private CompletableFuture<Void> passOverDeleted(ClientException error) {
            return new LogQueries(client).starts(List.of(partition)).thenAccept(starts -> {
                Long logStart = starts.get(partition);
                if (logStart == null || logStart <= startOffset) fail(error);
                if (logStart == null) return;
                startOffset = logStart > startOffset ? logStart : endOffset;
                enqueue();
            });
        }

        private void fail(ClientException error) {
            hasProgressed = true;
            failures.add(new GroupConsumer.Failure(partition.topic(), partition.index(), error));
        }
    }
}
