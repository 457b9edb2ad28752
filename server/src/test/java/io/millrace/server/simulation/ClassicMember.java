package io.millrace.server.simulation;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Assignment;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor.Subscription;
import org.apache.kafka.clients.consumer.internals.ConsumerProtocol;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.utils.Utils;

/** A classic member, which gives up all its partitions before it joins again. As leader it deals them out at random. */
final class ClassicMember extends GroupMember {
    private Runnable next = this::join;

    ClassicMember(Cluster cluster, Group group, String name) {
        super(cluster, group, name);
    }

    @Override
    void step() {
        next.run();
    }

    @Override
    void leave() {
        var request = new LeaveGroupRequestData()
                .setGroupId(Group.ID)
                .setMembers(List.of(new LeaveGroupRequestData.MemberIdentity().setMemberId(memberId)));
        ask(request, 5, LeaveGroupResponseData.class, LeaveGroupResponseData::errorCode, ignored -> {});
    }

    private void join() {
        var request = new JoinGroupRequestData()
                .setGroupId(Group.ID)
                .setMemberId(memberId)
                .setProtocolType(ConsumerProtocol.PROTOCOL_TYPE)
                .setSessionTimeoutMs(BrokerApis.GROUP_TIMEOUT_MS)
                .setRebalanceTimeoutMs(BrokerApis.GROUP_TIMEOUT_MS);
        ByteBuffer subscription = ConsumerProtocol.serializeSubscription(new Subscription(List.of(group.topic.name())));
        request.protocols()
                .add(new JoinGroupRequestProtocol().setName("range").setMetadata(Utils.toArray(subscription)));
        ask(request, 9, JoinGroupResponseData.class, JoinGroupResponseData::errorCode, reply -> {
            if (reply.succeeded() || reply.error() == Errors.MEMBER_ID_REQUIRED)
                memberId = reply.body().memberId();
            if (reply.succeeded()) {
                epoch = reply.body().generationId();
                next = () -> sync(reply.body().members());
                goOn();
            } else {
                rejoinAfter(reply);
            }
        });
    }

    /** Only the leader has been told of the members. */
    private void sync(List<JoinGroupResponseMember> members) {
        var request = new SyncGroupRequestData()
                .setGroupId(Group.ID)
                .setMemberId(memberId)
                .setGenerationId(epoch);
        int turn = cluster.random.nextInt(100);
        for (int index = 0; index < members.size(); index++) {
            List<TopicPartition> share = new ArrayList<>();
            for (int partition = (index + turn) % members.size();
                    partition < group.topic.partitionCount();
                    partition += members.size()) {
                share.add(new TopicPartition(group.topic.name(), partition));
            }
            request.assignments()
                    .add(new SyncGroupRequestAssignment()
                            .setMemberId(members.get(index).memberId())
                            .setAssignment(Utils.toArray(ConsumerProtocol.serializeAssignment(new Assignment(share)))));
        }
        ask(request, 4, SyncGroupResponseData.class, SyncGroupResponseData::errorCode, reply -> {
            if (reply.succeeded()) {
                own(
                        ConsumerProtocol.deserializeAssignment(
                                        ByteBuffer.wrap(reply.body().assignment()))
                                .partitions()
                                .stream()
                                .map(TopicPartition::partition)
                                .toList());
                confirm(reply);
                next = this::heartbeat;
                goOn();
            } else {
                rejoinAfter(reply);
            }
        });
    }

    private void heartbeat() {
        var request = new HeartbeatRequestData()
                .setGroupId(Group.ID)
                .setMemberId(memberId)
                .setGenerationId(epoch);
        ask(request, 4, HeartbeatResponseData.class, HeartbeatResponseData::errorCode, reply -> {
            if (reply.succeeded()) confirm(reply);
            if (reply.succeeded() || reply.isRetriable()) goOn();
            else rejoinAfter(reply);
        });
    }

    private void rejoinAfter(Route.Reply<?> refusal) {
        if (refusal.error() == Errors.UNKNOWN_MEMBER_ID) memberId = "";
        own(List.of());
        next = this::join;
        goOn();
    }
}
