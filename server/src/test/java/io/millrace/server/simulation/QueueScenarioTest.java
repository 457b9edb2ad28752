package io.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.server.common.AcknowledgeType;
import org.apache.kafka.common.message.ShareFetchRequestData;
import org.apache.kafka.common.message.ShareFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** A fetch keeps its request's memory until it is answered, and only one in a session ends with its connection. */
@ExtendWith(QuietLogs.class)
class QueueScenarioTest {
    private static final int MAX_SESSIONS = 2000;

    @Test
    void aFetchWithoutASessionCannotWaitForEver() {
        Scenario.play(s -> assertThat(fetch(s, "a", AcknowledgeType.NO_SESSION, Integer.MAX_VALUE))
                .isEqualTo(Errors.NONE));
    }

    @Test
    void norCanOneThatIsRefusedASession() {
        Scenario.play(s -> {
            for (int member = 0; member < MAX_SESSIONS; member++) fetch(s, "member-" + member, 0, 0);

            assertThat(fetch(s, "a", 0, Integer.MAX_VALUE)).isEqualTo(Errors.SHARE_SESSION_LIMIT_REACHED);
        });
    }

    private static Errors fetch(Scenario s, String member, int sessionEpoch, int maxWaitMs) {
        var request = new ShareFetchRequestData()
                .setGroupId("workers")
                .setMemberId(member)
                .setShareSessionEpoch(sessionEpoch)
                .setMaxRecords(1)
                .setMaxWaitMs(maxWaitMs);
        Route.Reply<ShareFetchResponseData> reply = s.ask(onReply -> new Route(s.cluster, s.history())
                .ask(request, 2, ShareFetchResponseData.class, ShareFetchResponseData::errorCode, onReply));
        return reply.error();
    }
}
