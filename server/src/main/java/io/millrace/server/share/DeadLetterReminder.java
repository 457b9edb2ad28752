package io.millrace.server.share;

import io.millrace.coordinator.group.ShareCoordinator;
import io.millrace.coordinator.loop.Loop;
import io.millrace.coordinator.metadata.record.PartitionState;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import io.millrace.server.client.ClusterClient;
import io.millrace.server.client.queue.ShareFetches;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.common.message.ShareFetchResponseData;

/**
 * A leader opens a share partition only when it is asked for it. So that dead letters are written after a failover even
 * if the workers have gone, their coordinator asks, with a fetch that locks nothing.
 */
public record DeadLetterReminder(ShareCoordinator coordinator, ClusterClient client, ShareService local) {
    private static final Duration PERIOD = Duration.ofSeconds(5);

    public void start() {
        Loop loop = client.loop();
        loop.repeat(
                PERIOD,
                () -> coordinator.forEachWithDeadLetters((groupId, key) -> loop.execute(() -> remind(groupId, key))));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the next period tries again
    private void remind(String groupId, TopicIdPartition key) {
        int leader = client.image().partition(key).map(PartitionState::leader).orElse(PartitionState.NO_LEADER);
        if (leader == client.nodeId()) {
            local.open(groupId, key);
            return;
        }
        var request = ShareFetches.withoutSession(groupId, key.topicId(), List.of(key.partition()));
        client.send(leader, request, ShareFetchResponseData.class);
    }
}
