package io.millrace.server.replica.read;

import io.millrace.server.common.LeaderHints;
import io.millrace.server.common.LeaderHints.Hint;
import io.millrace.server.common.TopicRef;
import java.util.List;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.LeaderIdAndEpoch;
import org.apache.kafka.common.message.FetchResponseData.NodeEndpoint;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;

/** Builds the response from the read results, and records in the session what was sent. */
record FetchReply(FetchSession session, FetchParams params, LeaderHints hints) {
    /** An incremental reply leaves out each partition that has nothing new. */
    boolean mentions(LogReadResult result) {
        return session.isFull()
                || result.sizeBytes() > 0
                || result.redirects()
                || result.cached().hasNewOffsets(result.answer());
    }

    FetchResponseData of(List<LogReadResult> results) {
        var response = new FetchResponseData().setSessionId(session.id());
        TopicRef lastTopic = null;
        List<PartitionData> answers = List.of();
        for (LogReadResult result : results) {
            CachedPartition cached = result.cached();
            if (mentions(result)) {
                TopicRef topic = cached.key.topic();
                if (!topic.equals(lastTopic)) {
                    var group =
                            new FetchableTopicResponse().setTopic(topic.name()).setTopicId(topic.id());
                    response.responses().add(group);
                    answers = group.partitions();
                    lastTopic = topic;
                }
                answers.add(result.answer());
                if (params.version() >= 16) addHint(response, result);
                cached.told(result.answer());
                if (!params.isFollower()) cached.countRead(result.sizeBytes());
            }
            // A client that repeats its fetch offset expects the same records, so only an idle partition stops being
            // read.
            if (result.sizeBytes() > 0 || result.redirects()) session.sendToBack(cached);
            else if (!result.hasMore() && !result.isWithheld()) session.rest(cached);
        }
        return response;
    }

    private void addHint(FetchResponseData response, LogReadResult result) {
        CachedPartition.Key key = result.cached().key;
        Hint hint = hints.after(Errors.forCode(result.answer().errorCode()), key.topic(), key.partition())
                .orElse(null);
        if (hint == null) return;
        var leader = new LeaderIdAndEpoch().setLeaderId(hint.nodeId()).setLeaderEpoch(hint.leaderEpoch());
        result.answer().setCurrentLeader(leader);
        if (response.nodeEndpoints().find(hint.nodeId()) != null) return;
        response.nodeEndpoints()
                .add(new NodeEndpoint()
                        .setNodeId(hint.nodeId())
                        .setHost(hint.endpoint().host())
                        .setPort(hint.endpoint().port())
                        .setRack(hint.rack()));
    }
}
