package io.millrace.server.client.queue;

import io.millrace.coordinator.metadata.record.Topic;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.log.batch.LogRecord;
import io.millrace.log.batch.RecordBatch;
import io.millrace.log.batch.RecordCursor;
import io.millrace.server.client.consumer.FetchResult;
import io.millrace.server.client.consumer.ReplyBudget;
import io.millrace.server.common.OffsetTag;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.apache.kafka.common.message.ShareFetchResponseData.AcquiredRecords;
import org.apache.kafka.common.message.ShareFetchResponseData.PartitionData;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Takes the locked records out of a share fetch's batches, for as long as they fit one HTTP reply. */
final class JobDecoder {
    final List<Job> jobs = new ArrayList<>();
    /** Locked, and too much for the reply. */
    final List<JobReceipt> surplus = new ArrayList<>();

    private final String groupId;
    private final Topic topic;
    private final ReplyBudget budget;
    private boolean isFull;

    JobDecoder(String groupId, Topic topic, ReplyBudget budget) {
        this.groupId = groupId;
        this.topic = topic;
        this.budget = budget;
    }

    void add(PartitionData fetched) {
        var key = new TopicIdPartition(topic.id(), fetched.partitionIndex());
        long stateEpoch = OffsetTag.STATE_EPOCH.read(fetched.unknownTaggedFields());
        Queue<JobReceipt> locked = new ArrayDeque<>();
        for (AcquiredRecords range : fetched.acquiredRecords()) {
            for (long offset = range.firstOffset(); offset <= range.lastOffset(); offset++) {
                locked.add(new JobReceipt(groupId, key, offset, stateEpoch, range.deliveryCount()));
            }
        }
        for (RecordBatch batch : RecordBatch.split(((MemoryRecords) fetched.records()).buffer())) take(batch, locked);
        surplus.addAll(locked);
    }

    private void take(RecordBatch batch, Queue<JobReceipt> locked) {
        try (var cursor = new RecordCursor(batch)) {
            for (int left = batch.recordCount();
                    left > 0 && !isFull && !locked.isEmpty() && locked.element().offset() <= batch.lastOffset();
                    left--) {
                cursor.open();
                if (cursor.offset() < locked.element().offset()) {
                    cursor.skipBody();
                    continue;
                }
                LogRecord record = budget.take(cursor);
                isFull = record == null;
                if (record == null) return;
                JobReceipt receipt = locked.remove();
                jobs.add(new Job(
                        new FetchResult.Item(
                                new TopicPartition(
                                        topic.name(), receipt.partition().partition()),
                                record),
                        receipt));
            }
        }
    }
}
