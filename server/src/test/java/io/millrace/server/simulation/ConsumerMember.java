package io.millrace.server.simulation;

import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;

/** A member under KIP-848, which gives up a partition as soon as it is told to. */
final class ConsumerMember extends GroupMember {
    private static final int LEAVING_EPOCH = -1;

    private final String assignor;

    ConsumerMember(Cluster cluster, Group group, String name) {
        super(cluster, group, name);
        memberId = name;
        assignor = cluster.random.nextBoolean() ? "uniform" : "range";
    }

    @Override
    void step() {
        List<Integer> reported = owned();
        var request = request(epoch)
                .setRebalanceTimeoutMs(BrokerApis.GROUP_TIMEOUT_MS)
                .setServerAssignor(assignor)
                .setSubscribedTopicNames(List.of(group.topic.name()))
                .setTopicPartitions(
                        reported.isEmpty()
                                ? List.of()
                                : List.of(new ConsumerGroupHeartbeatRequestData.TopicPartitions()
                                        .setTopicId(group.topic.id())
                                        .setPartitions(reported)));
        send(request, reply -> {
            if (reply.succeeded()) {
                epoch = reply.body().memberEpoch();
                if (reply.body().assignment() != null) {
                    own(reply.body().assignment().topicPartitions().stream()
                            .flatMap(topic -> topic.partitions().stream())
                            .toList());
                }
                // While it owes a partition, a timer runs that may have started before this request.
                if (owned().containsAll(reported)) confirm(reply);
            } else if (!reply.isRetriable()) {
                own(List.of());
                epoch = 0;
            }
            goOn();
        });
    }

    @Override
    void leave() {
        send(request(LEAVING_EPOCH), ignored -> {});
    }

    private ConsumerGroupHeartbeatRequestData request(int inEpoch) {
        return new ConsumerGroupHeartbeatRequestData()
                .setGroupId(Group.ID)
                .setMemberId(memberId)
                .setMemberEpoch(inEpoch);
    }

    private void send(
            ConsumerGroupHeartbeatRequestData request,
            Consumer<Route.Reply<ConsumerGroupHeartbeatResponseData>> onReply) {
        ask(
                request,
                1,
                ConsumerGroupHeartbeatResponseData.class,
                ConsumerGroupHeartbeatResponseData::errorCode,
                onReply);
    }
}
