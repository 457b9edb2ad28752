package io.millrace.server.link.sync;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.group.offset.OffsetCommit;
import io.millrace.coordinator.metadata.record.LinkFinding;
import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.ClusterError;
import io.millrace.server.common.Futures;
import io.millrace.server.common.OffsetTag;
import io.millrace.server.common.Quote;
import io.millrace.server.link.source.SourceGroups;
import io.millrace.server.link.source.SourceGroups.Commit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Gives this cluster's groups the offsets that they have on a link's source. */
final class OffsetSync {
    private static final int GROUPS_AT_ONCE = 16;

    private final ClusterClient local;
    private final SourceGroups groups;
    private final Map<TopicPartition, Long> copiedTo = new HashMap<>();
    private final List<LinkFinding> findings = new ArrayList<>();
    private final long deadlineNs;

    /** An offset is no newer than the copy's end at which it may be held, and that is read before the groups are. */
    private final long readAtMs;

    private OffsetSync(ClusterClient local, SourceGroups groups, CopyProgress progress) {
        this.local = local;
        this.groups = groups;
        this.readAtMs = progress.atMs();
        this.deadlineNs = local.loop().nowNs() + ClusterClient.RETRY_TIMEOUT.toNanos();
        for (CopyProgress.Row row : progress.rows()) {
            if (row.exists() && row.copy() != null)
                copiedTo.put(row.partition(), row.copy().end());
        }
    }

    static CompletableFuture<List<LinkFinding>> run(ClusterClient local, SourceGroups groups, CopyProgress progress) {
        var sync = new OffsetSync(local, groups, progress);
        return Futures.inChunks(
                        List.copyOf(groups.offsets().keySet()),
                        GROUPS_AT_ONCE,
                        some -> Futures.allOf(some.stream().map(sync::copy).toList()))
                .thenApply(done -> sync.findings);
    }

    /** A group that is ahead of the copy is held at its end, so that it skips nothing if the source is lost. */
    private CompletableFuture<Void> copy(String groupId) {
        Map<TopicPartition, Commit> offsets =
                new TreeMap<>(requireNonNull(groups.offsets().get(groupId)));
        offsets.keySet().retainAll(copiedTo.keySet());
        if (offsets.isEmpty()) return completedFuture(null);
        var request = new OffsetCommitRequestData()
                .setGroupId(groupId)
                .setTopics(TopicPartition.nest(
                        offsets.keySet(),
                        partition -> entry(partition, requireNonNull(offsets.get(partition))),
                        (topic, entries) ->
                                new OffsetCommitRequestTopic().setName(topic).setPartitions(entries)));
        OffsetTag.IMPORTED_AT.write(request.unknownTaggedFields(), readAtMs);
        return local.retryingUntil(
                        deadlineNs,
                        () -> local.sendToCoordinator(groupId, request, OffsetCommitResponseData.class)
                                .thenAccept(reply -> reply.topics()
                                        .forEach(topic -> topic.partitions()
                                                .forEach(answer -> ClusterError.check(answer.errorCode())))))
                .exceptionally(failure -> {
                    findings.add(explain(Quote.of(groupId), failure).ofGroup(groupId));
                    return null;
                });
    }

    /** Without a leader epoch, which a new consumer would check against this cluster's. */
    private OffsetCommitRequestPartition entry(TopicPartition partition, Commit commit) {
        return new OffsetCommitRequestPartition()
                .setPartitionIndex(partition.index())
                .setCommittedOffset(Math.min(commit.offset(), requireNonNull(copiedTo.get(partition))))
                .setCommittedMetadata(commit.metadata());
    }

    private static LinkFinding explain(String group, Throwable failure) {
        Errors error = ClusterError.errorOf(failure);
        if (error == OffsetCommit.READ_EARLIER)
            return LinkFinding.problem(
                    "The group " + group
                            + " has offsets here that were read later on the source. If this lasts, check the brokers' clocks.");
        return error == Errors.NON_EMPTY_GROUP
                ? LinkFinding.note("The group " + group + " is in use here, so it keeps its own offsets.")
                : LinkFinding.problem("The offsets of the group " + group + " cannot be stored here: "
                        + Futures.unwrap(failure).getMessage());
    }
}
