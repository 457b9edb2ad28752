package io.millrace.server.simulation;

import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Subtopology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TaskIds;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.TopicInfo;
import org.apache.kafka.common.message.StreamsGroupHeartbeatRequestData.Topology;
import org.apache.kafka.common.message.StreamsGroupHeartbeatResponseData;

/** A stream thread in one of two processes. It owns its active tasks' partitions, and their topic is also their changelog. */
final class StreamsMember extends GroupMember {
    private static final String SUBTOPOLOGY = "0";
    private static final int LEAVING_EPOCH = -1;

    private final String processId;
    private List<Integer> standbys = List.of();

    StreamsMember(Cluster cluster, Group group, String name) {
        super(cluster, group, name);
        memberId = name;
        processId = cluster.anyOf(List.of("left", "right"));
    }

    @Override
    void step() {
        List<Integer> reported = owned();
        List<Integer> reportedStandbys = standbys;
        var request = request(epoch)
                .setRebalanceTimeoutMs(BrokerApis.GROUP_TIMEOUT_MS)
                .setProcessId(processId)
                .setTopology(epoch == 0 ? topology() : null)
                .setActiveTasks(tasks(reported))
                .setStandbyTasks(tasks(reportedStandbys))
                .setWarmupTasks(List.of());
        send(request, reply -> {
            if (reply.succeeded()) {
                epoch = reply.body().memberEpoch();
                if (reply.body().activeTasks() != null) {
                    own(partitions(reply.body().activeTasks()));
                    standbys = partitions(reply.body().standbyTasks());
                }
                if (!Collections.disjoint(owned(), standbys)) throw new Violation("%s has a task in both roles", this);
                // While it owes a task, a timer runs that may have started before this request.
                if (owned().containsAll(reported) && standbys.containsAll(reportedStandbys)) confirm(reply);
            } else if (!reply.isRetriable()) {
                own(List.of());
                standbys = List.of();
                epoch = 0;
            }
            goOn();
        });
    }

    @Override
    void leave() {
        send(request(LEAVING_EPOCH), ignored -> {});
    }

    private Topology topology() {
        String topic = group.topic.name();
        return new Topology()
                .setSubtopologies(List.of(new Subtopology()
                        .setSubtopologyId(SUBTOPOLOGY)
                        .setSourceTopics(List.of(topic))
                        .setStateChangelogTopics(List.of(new TopicInfo().setName(topic)))));
    }

    private static List<TaskIds> tasks(List<Integer> partitions) {
        return partitions.isEmpty()
                ? List.of()
                : List.of(new TaskIds().setSubtopologyId(SUBTOPOLOGY).setPartitions(partitions));
    }

    private static List<Integer> partitions(List<StreamsGroupHeartbeatResponseData.TaskIds> tasks) {
        return tasks.stream().flatMap(each -> each.partitions().stream()).toList();
    }

    private StreamsGroupHeartbeatRequestData request(int inEpoch) {
        return new StreamsGroupHeartbeatRequestData()
                .setGroupId(Group.ID)
                .setMemberId(memberId)
                .setMemberEpoch(inEpoch);
    }

    private void send(
            StreamsGroupHeartbeatRequestData request,
            Consumer<Route.Reply<StreamsGroupHeartbeatResponseData>> onReply) {
        ask(request, 1, StreamsGroupHeartbeatResponseData.class, StreamsGroupHeartbeatResponseData::errorCode, onReply);
    }
}
