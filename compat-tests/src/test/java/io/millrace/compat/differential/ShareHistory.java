package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.ShareRequests.ACCEPT;
import static io.millrace.compat.harness.ShareRequests.REJECT;
import static io.millrace.compat.harness.ShareRequests.RELEASE;
import static io.millrace.compat.harness.ShareRequests.RENEW;

import io.millrace.compat.differential.Side.Answer;
import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.ShareRequests;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.ShareGroupHeartbeatResponseData;
import org.apache.kafka.common.protocol.ApiMessage;

/** Two members of a share group work through four batches, and make every mistake on the way. */
final class ShareHistory {
    private static final int VERSION = 2;
    private static final int CLOSE = -1;

    private final Conversation broker;
    private final ShareRequests group;
    private final Map<String, Integer> epochs = new HashMap<>();

    private ShareHistory(Conversation broker, ShareRequests group) {
        this.broker = broker;
        this.group = group;
    }

    static List<Answer> play(Cluster cluster) {
        var group = new ShareRequests("share-history", cluster.clients().createTopic(1, Map.of()));
        try (var partition = new RawPartition(cluster.broker(1), group.topic())) {
            append(partition, 10);
            append(partition, 4);
            eventually()
                    .until(() -> partition
                                    .client()
                                    .call(group.reset(0), 0, AlterShareGroupOffsetsResponseData.class)
                                    .errorCode()
                            == 0);
        }
        try (var broker = new Conversation(cluster.broker(1));
                var partition = new RawPartition(cluster.broker(1), group.topic())) {
            var history = new ShareHistory(broker, group);
            history.sessions();
            history.acknowledgements();
            append(partition, 6);
            history.fetch("a", 6, /* isExact= */ true);
            history.acknowledge("a", 12, 19, ACCEPT);
            append(partition, 10);
            history.retries();
            history.administration();
            return broker.answers();
        }
    }

    private static void append(RawPartition partition, int records) {
        partition.append(Batches.of("0123456789".substring(0, records).split("")));
    }

    private void sessions() {
        ask(group.fetch("a", 3, 1));
        ask(group.fetch("a", CLOSE, 1));
        ask(group.acknowledge("a", 0, 0, 0, ACCEPT));
        fetch("a", 4, /* isExact= */ false);
        ask(group.fetch("a", 9, 1));
        ask(group.acknowledge("a", 9, 0, 0, ACCEPT));
        ask(group.fetch("a", 1, 1).setIsRenewAck(true));
        fetch("b", 4, /* isExact= */ true);
    }

    private void acknowledgements() {
        acknowledge("b", 0, 0, ACCEPT);
        acknowledge("a", 8, 11, ACCEPT);
        acknowledge("a", 0, 0, 9);
        acknowledge("a", 0, 2, ACCEPT, ACCEPT);
        acknowledge("a", 3, 2, ACCEPT);
        acknowledge("b", 10, 99, ACCEPT);
        acknowledge("b", 98, 99, ACCEPT);
        acknowledge("a", 0, 3, ACCEPT, RELEASE, REJECT, ACCEPT);
        acknowledge("a", 0, 0, ACCEPT);
        acknowledge("a", 3, 3, ACCEPT);
        acknowledge("a", 4, 4, RENEW);
        fetch("b", 1, /* isExact= */ true);
        acknowledge("b", 1, 1, ACCEPT);
        acknowledge("a", 4, 9, ACCEPT);
        // Kafka releases a closed session's records after its reply. No others are left, so the fetch waits.
        ask(group.acknowledge("b", CLOSE, 10, 11, ACCEPT));
        ask(group.acknowledge("b", epochs.get("b"), 12, 12, ACCEPT));
        fetch("a", 2, /* isExact= */ true);
    }

    private void retries() {
        for (long last : List.of(29L, 29L, 29L, 24L, 20L)) {
            fetch("a", 100, /* isExact= */ false);
            acknowledge("a", 20, last, RELEASE);
        }
        ask(group.fetch("a", CLOSE, 0));
    }

    private void administration() {
        broker.ask(group.heartbeat("m", 5), 1, ApiMessage.class);
        int epoch = broker.ask(group.heartbeat("m", 0), 1, ShareGroupHeartbeatResponseData.class)
                .memberEpoch();
        broker.ask(group.heartbeat("m", epoch + 5), 1, ApiMessage.class);
        broker.ask(group.reset(0), 0, ApiMessage.class);
        broker.ask(group.deleteOffsets(), 0, ApiMessage.class);
        var delete = new DeleteGroupsRequestData().setGroupsNames(List.of(group.group()));
        broker.ask(delete, 2, ApiMessage.class);
        broker.ask(group.heartbeat("m", CLOSE), 1, ApiMessage.class);
        broker.ask(group.reset(25), 0, ApiMessage.class);
        broker.ask(group.offsets(), 1, ApiMessage.class);
        broker.ask(group.deleteOffsets(), 0, ApiMessage.class);
        broker.ask(delete, 2, ApiMessage.class);
        broker.ask(group.describe(), 1, ApiMessage.class);
    }

    private void fetch(String member, int maxRecords, boolean isExact) {
        ask(group.fetch(member, nextEpoch(member), maxRecords)
                .setMaxWaitMs(30_000)
                .setShareAcquireMode((byte) (isExact ? 1 : 0)));
    }

    private void acknowledge(String member, long first, long last, int... types) {
        ask(group.acknowledge(member, nextEpoch(member), first, last, types));
    }

    private int nextEpoch(String member) {
        return epochs.merge(member, 0, (epoch, first) -> epoch + 1);
    }

    private void ask(ApiMessage request) {
        broker.ask(request, VERSION, ApiMessage.class);
    }
}
