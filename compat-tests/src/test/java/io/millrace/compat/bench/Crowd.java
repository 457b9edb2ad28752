package io.millrace.compat.bench;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.FindCoordinatorResponseData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupRequestData.JoinGroupRequestProtocol;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.OffsetCommitRequestData;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestPartition;
import org.apache.kafka.common.message.OffsetCommitRequestData.OffsetCommitRequestTopic;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/**
 * One broker with {@code size} partitions in a fetch session, as many connections and a tenth as many groups, all idle, and
 * one client whose requests touch none of them.
 */
final class Crowd implements AutoCloseable {
    static final List<Figure> FIGURES = List.of(
            Figure.TENFOLD_PRODUCE,
            Figure.TENFOLD_FETCH,
            Figure.TENFOLD_METADATA,
            Figure.TENFOLD_HEARTBEAT,
            Figure.TENFOLD_COMMIT);

    private static final int IN_FLIGHT = 50;
    private static final int SESSION_TIMEOUT_MS = 30 * 60_000;

    private record Member(String groupId, String id, int generation) {}

    private final Cluster cluster;
    private final List<RawClient> bystanders = new ArrayList<>();
    private final RawClient client;
    private final Topic topic;
    private final Member member;
    private final int sessionId;
    private int sessionEpoch;

    Crowd(Cluster cluster, int size) {
        this.cluster = cluster;
        cluster.broker(1).set("group.initial.rebalance.delay.ms", 0).start();
        client = cluster.broker(1).connect();
        topic = cluster.clients().createTopic(new NewTopic("probe", 1, (short) 1));
        sessionId = client.call(new Estate(cluster, size).fetchOfAll(), Requests.FETCH_VERSION, FetchResponseData.class)
                .sessionId();
        member = join("probe");
        for (int group = 0; group < size / 10; group++) {
            check(errorOf(client.call(commit(join("group-" + group)), 8, OffsetCommitResponseData.class)));
        }
        while (bystanders.size() < size) {
            RawClient bystander = cluster.broker(1).connect();
            bystanders.add(bystander);
            check(bystander
                    .call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                    .errorCode());
        }
    }

    /** Sends the figure's request for that long, and returns the broker's CPU time for each. */
    double cpuNsPerRequest(Figure figure, Duration time) {
        Duration cpuBefore = Machine.cpuTime(cluster);
        long requests = 0;
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs < time.toNanos(); requests += IN_FLIGHT) {
            switch (figure) {
                case TENFOLD_PRODUCE ->
                    exchange(
                            () -> Requests.produce(topic, 0, Batches.of("x")),
                            Requests.PRODUCE_VERSION,
                            ProduceResponseData.class,
                            reply -> RawPartition.only(reply).errorCode());
                case TENFOLD_FETCH ->
                    exchange(
                            () -> new FetchRequestData().setSessionId(sessionId).setSessionEpoch(++sessionEpoch),
                            Requests.FETCH_VERSION,
                            FetchResponseData.class,
                            FetchResponseData::errorCode);
                case TENFOLD_METADATA ->
                    exchange(
                            () -> Requests.metadata(topic.name()),
                            12,
                            MetadataResponseData.class,
                            reply -> reply.topics().find(topic.name()).errorCode());
                case TENFOLD_HEARTBEAT ->
                    exchange(this::heartbeat, 4, HeartbeatResponseData.class, HeartbeatResponseData::errorCode);
                case TENFOLD_COMMIT ->
                    exchange(() -> commit(member), 8, OffsetCommitResponseData.class, Crowd::errorOf);
                default -> throw new IllegalArgumentException(figure + " is not of this load");
            }
        }
        return (double) Machine.cpuTime(cluster).minus(cpuBefore).toNanos() / requests;
    }

    @Override
    public void close() {
        client.close();
        bystanders.forEach(RawClient::close);
    }

    private <R extends ApiMessage> void exchange(
            Supplier<ApiMessage> request, int version, Class<R> replyType, ToIntFunction<R> errorCode) {
        List<RawClient.Sent> sent = new ArrayList<>();
        while (sent.size() < IN_FLIGHT) sent.add(client.send(request.get(), version));
        sent.forEach(each -> check(errorCode.applyAsInt(client.receive(each, replyType))));
    }

    private Member join(String groupId) {
        var join = new JoinGroupRequestData()
                .setGroupId(groupId)
                .setSessionTimeoutMs(SESSION_TIMEOUT_MS)
                .setRebalanceTimeoutMs(SESSION_TIMEOUT_MS)
                .setProtocolType("bench");
        join.protocols().add(new JoinGroupRequestProtocol().setName("bench"));
        JoinGroupResponseData joined = eventually()
                .until(
                        () -> {
                            client.call(
                                    new FindCoordinatorRequestData().setKey(groupId),
                                    3,
                                    FindCoordinatorResponseData.class);
                            return client.call(join, 3, JoinGroupResponseData.class);
                        },
                        reply -> reply.errorCode() == Errors.NONE.code());
        var sync = new SyncGroupRequestData()
                .setGroupId(groupId)
                .setMemberId(joined.memberId())
                .setGenerationId(joined.generationId());
        check(client.call(sync, 3, SyncGroupResponseData.class).errorCode());
        return new Member(groupId, joined.memberId(), joined.generationId());
    }

    private HeartbeatRequestData heartbeat() {
        return new HeartbeatRequestData()
                .setGroupId(member.groupId())
                .setMemberId(member.id())
                .setGenerationId(member.generation());
    }

    private OffsetCommitRequestData commit(Member committer) {
        return new OffsetCommitRequestData()
                .setGroupId(committer.groupId())
                .setMemberId(committer.id())
                .setGenerationIdOrMemberEpoch(committer.generation())
                .setTopics(List.of(new OffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setPartitions(List.of(new OffsetCommitRequestPartition()))));
    }

    private static int errorOf(OffsetCommitResponseData reply) {
        return reply.topics().get(0).partitions().get(0).errorCode();
    }

    private static void check(int errorCode) {
        Errors.forCode((short) errorCode).maybeThrow();
    }
}
