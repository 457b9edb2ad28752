package io.millrace.server.share;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.common.Futures;
import io.millrace.server.replica.PartitionRefusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;

/**
 * A share fetch that has not been answered. It ends once it has locked any record, a partition fails, or its time is up.
 * Until its time is up, it locks nothing while its partitions have less than its minimum of bytes.
 */
final class DelayedShareFetch {
    private static final Duration GRACE_PERIOD = Duration.ofMillis(10);
    private static final int GRACE_PERIODS = 200;

    private final ShareEnvironment environment;
    private final ShareRequest request;
    private final ShareRequest.Fetch fetch;
    private final ShareReply reply;
    private final Map<TopicIdPartition, SharePartition> partitions = new LinkedHashMap<>();
    private final List<CompletableFuture<?>> stores = new ArrayList<>();
    private final CompletableFuture<Void> answered = new CompletableFuture<>();
    private final Runnable waiter = this::attempt;
    private Loop.Timer deadline = () -> {};
    private int graceLeft = GRACE_PERIODS;
    private int minBytes;
    private boolean hasAnswer;
    private boolean hasEnded;

    /** Fills in {@code reply}. */
    DelayedShareFetch(ShareEnvironment environment, ShareRequest request, ShareRequest.Fetch fetch, ShareReply reply) {
        this.environment = environment;
        this.request = request;
        this.fetch = fetch;
        this.reply = reply;
        this.minBytes = fetch.minBytes();
    }

    /** Completes once all that the reply reports is stored. */
    CompletableFuture<Void> answered() {
        return answered;
    }

    /** @param confirms whether to make sure that it has not been reset, which a fetch that finds nothing would not notice */
    void add(TopicIdPartition key, SharePartition partition, boolean confirms) {
        if (hasEnded) return;
        partitions.put(key, partition);
        if (confirms) confirm(key, partition);
    }

    private void confirm(TopicIdPartition key, SharePartition partition) {
        stores.add(partition.store().thenAccept(error -> {
            if (error != Errors.NONE) refuse(key, new PartitionRefusal(error));
        }));
    }

    void refuse(TopicIdPartition key, PartitionRefusal refusal) {
        if (answered.isDone()) return;
        ShareReply.Partition answer = reply.of(key);
        answer.refusal = refusal;
        answer.grant = null;
        hasAnswer = true;
    }

    void start() {
        if (hasEnded) return;
        // Waiting comes before looking, so that no append is missed.
        partitions.values().forEach(partition -> partition.addWaiter(waiter));
        attempt();
        if (!hasEnded) deadline = environment.loop().schedule(fetch.maxWait(), this::expire);
    }

    /** Takes no more records. */
    void end() {
        if (hasEnded) return;
        hasEnded = true;
        deadline.cancel();
        partitions.values().forEach(partition -> partition.removeWaiter(waiter));
        environment.loop().await(Futures.allOf(stores), (stored, never) -> answered.complete(null));
    }

    private void attempt() {
        if (hasEnded) return;
        boolean mayTake = hasMinBytes();
        FetchLimits left = fetch.limits();
        for (var entry : partitions.entrySet()) {
            TopicIdPartition key = entry.getKey();
            SharePartition partition = entry.getValue();
            if (!partition.isOpen()) {
                refuse(key, new PartitionRefusal(Errors.NOT_LEADER_OR_FOLLOWER));
            } else if (onlyWaits()) {
                if (partition.hasRecords()) mention(key);
            } else if (mayTake && left.maxRecords() > 0 && partition.hasRecords()) {
                left = take(key, partition, left);
            }
        }
        if (hasAnswer) end();
    }

    private boolean hasMinBytes() {
        if (minBytes <= 1) return true;
        long lacking = minBytes;
        for (SharePartition partition : partitions.values()) {
            if (partition.isOpen()) lacking -= partition.readyBytes(lacking);
            if (lacking <= 0) return true;
        }
        return false;
    }

    private boolean onlyWaits() {
        return !request.hasSession() && fetch.limits().maxRecords() == 0;
    }

    private FetchLimits take(TopicIdPartition key, SharePartition partition, FetchLimits limits) {
        // Checked again, since an ACL can be removed while a fetch waits.
        Errors denial = request.access().check(Operation.READ, key.topicId());
        if (denial != Errors.NONE) {
            refuse(key, new PartitionRefusal(denial));
            return limits;
        }
        Grant grant = partition.acquire(request.hasSession() ? request.memberId() : Status.RECEIPT, limits);
        if (grant.recordCount() == 0) return limits;
        mention(key).grant = grant;
        confirm(key, partition);
        environment.memory().addReplies(grant.sizeBytes());
        environment.loop().await(answered, (done, never) -> environment.memory().addReplies(-grant.sizeBytes()));
        return limits.after(grant);
    }

    private ShareReply.Partition mention(TopicIdPartition key) {
        hasAnswer = true;
        return reply.of(key);
    }

    /** Reads under way are waited for, so that a fetch which does not wait still gets the records that are there. */
    private void expire() {
        if (minBytes > 1) {
            minBytes = 1;
            attempt();
            if (hasEnded) return;
        }
        if (fetch.limits().maxRecords() > 0
                && graceLeft-- > 0
                && partitions.values().stream().anyMatch(SharePartition::isReading)) {
            deadline = environment.loop().schedule(GRACE_PERIOD, this::expire);
            return;
        }
        // A read error is reported only now, or the client would ask again without a pause.
        partitions.forEach((key, partition) -> {
            if (partition.readError() != Errors.NONE) refuse(key, new PartitionRefusal(partition.readError()));
        });
        end();
    }
}
