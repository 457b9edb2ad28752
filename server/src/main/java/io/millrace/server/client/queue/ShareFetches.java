package io.millrace.server.client.queue;

import io.millrace.server.client.Caller;
import io.millrace.server.common.ShareSessionEpoch;
import java.util.List;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchPartition;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchTopic;

/** Builds the ShareFetch requests that brokers send. */
public final class ShareFetches {
    /** The acquire mode in which a fetch locks no more than its limit of records, even within a batch. */
    public static final byte RECORD_LIMIT_MODE = 1;

    private ShareFetches() {}

    /** It locks nothing and does not wait, until it is given limits or a wait. */
    public static ShareFetchRequestData withoutSession(String groupId, Uuid topicId, List<Integer> partitions) {
        var topic = new FetchTopic().setTopicId(topicId);
        partitions.forEach(index -> topic.partitions().add(new FetchPartition().setPartitionIndex(index)));
        var request = new ShareFetchRequestData()
                .setGroupId(groupId)
                .setMemberId(Caller.CLIENT_ID)
                .setShareSessionEpoch(ShareSessionEpoch.NO_SESSION)
                .setShareAcquireMode(RECORD_LIMIT_MODE);
        request.topics().add(topic);
        return request;
    }
}
