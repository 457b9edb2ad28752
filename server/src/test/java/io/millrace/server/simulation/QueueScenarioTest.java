package io.millrace.server.simulation;

import static io.millrace.server.simulation.Scenario.A;
import static io.millrace.server.simulation.Scenario.B;
import static io.millrace.server.simulation.Scenario.C;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.record.InternalTopic;
import io.millrace.server.common.ShareSessionEpoch;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchPartition;
import org.apache.kafka.common.message.ShareFetchRequestData.FetchTopic;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** How long a share fetch waits. */
@ExtendWith(QuietLogs.class)
class QueueScenarioTest {
    private static final int MAX_SESSIONS = 2000;

    /** A fetch keeps its request's memory until it is answered, and only one in a session ends with its connection. */
    @Test
    void aFetchWithoutASessionCannotWaitForEver() {
        Scenario.play(s -> assertThat(fetch(s, "a", ShareSessionEpoch.NO_SESSION, Integer.MAX_VALUE))
                .isEqualTo(Errors.NONE));
    }

    @Test
    void norCanOneThatIsRefusedASession() {
        Scenario.play(s -> {
            for (int member = 0; member < MAX_SESSIONS; member++) fetch(s, "member-" + member, 0, 0);

            assertThat(fetch(s, "a", 0, Integer.MAX_VALUE)).isEqualTo(Errors.SHARE_SESSION_LIMIT_REACHED);
        });
    }

    @Test
    void aFetchWaitsForItsMinimumOfBytesOrItsTime() {
        Scenario.play(s -> {
            s.createInternal(InternalTopic.OFFSETS, A, B, C);
            s.commit();
            CompletableFuture<Long> waiting = fetchAtLeast(s, 1 << 20);
            s.pass(ofMillis(500));
            assertThat(waiting).isNotDone();
            s.await("the wait to end", waiting::isDone);
            assertThat(waiting).isCompletedWithValue(1L);

            long before = s.log(A).sizeBytes();
            s.commit();
            CompletableFuture<Long> satisfied = fetchAtLeast(s, (int) (s.log(A).sizeBytes() - before) + 1);
            s.pass(ofMillis(200));
            assertThat(satisfied).isNotDone();
            s.commit();
            s.pass(ofMillis(200));
            assertThat(satisfied).isCompletedWithValue(2L);
        });
    }

    /** Waits for up to a second, and completes with how many records it has locked. */
    private static CompletableFuture<Long> fetchAtLeast(Scenario s, int minBytes) {
        var topic = new FetchTopic().setTopicId(s.history().key.topicId());
        topic.partitions().add(new FetchPartition());
        var request = request("a", ShareSessionEpoch.NO_SESSION, 1000)
                .setMaxRecords(10)
                .setMinBytes(minBytes);
        request.topics().add(topic);
        var locked = new CompletableFuture<Long>();
        send(
                s,
                request,
                reply -> locked.complete(reply.body().responses().stream()
                        .flatMap(answer -> answer.partitions().stream())
                        .flatMap(partition -> partition.acquiredRecords().stream())
                        .mapToLong(range -> range.lastOffset() - range.firstOffset() + 1)
                        .sum()));
        return locked;
    }

    private static Errors fetch(Scenario s, String member, int sessionEpoch, int maxWaitMs) {
        Route.Reply<ShareFetchResponseData> reply =
                s.ask(onReply -> send(s, request(member, sessionEpoch, maxWaitMs), onReply));
        return reply.error();
    }

    private static ShareFetchRequestData request(String member, int sessionEpoch, int maxWaitMs) {
        return new ShareFetchRequestData()
                .setGroupId("workers")
                .setMemberId(member)
                .setShareSessionEpoch(sessionEpoch)
                .setMaxRecords(1)
                .setMaxWaitMs(maxWaitMs);
    }

    private static void send(
            Scenario s, ShareFetchRequestData request, Consumer<Route.Reply<ShareFetchResponseData>> onReply) {
        new Route(s.cluster, s.history())
                .ask(request, 2, ShareFetchResponseData.class, ShareFetchResponseData::errorCode, onReply);
    }
}
