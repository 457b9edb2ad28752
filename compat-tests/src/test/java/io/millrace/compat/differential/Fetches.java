package io.millrace.compat.differential;

import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** The fetch requests of a history. None waits for records. */
final class Fetches {
    private static final int FIRST_WITH_SESSIONS = 7;
    private static final int FIRST_WITH_TOPIC_IDS = 13;

    private final Conversation broker;
    private final Topic topic;
    private final Random random;
    private final Writes writes;
    private int sessionId;
    private int sessionEpoch;
    private boolean byTopicId;

    Fetches(Conversation broker, Topic topic, Random random, Writes writes) {
        this.broker = broker;
        this.topic = topic;
        this.random = random;
        this.writes = writes;
    }

    void alone(int partition) {
        var request = Requests.fetch(topic, position(partition, 0))
                .setMaxBytes(random.nextInt(1000))
                .setIsolationLevel((byte) random.nextInt(2));
        broker.ask(request, random.nextInt(4, Requests.FETCH_VERSION + 1), ApiMessage.class);
    }

    /**
     * Every limit here has room for a batch. Which partition gets the one batch that may exceed a limit depends on
     * the order in which a broker serves a session, and that is its own choice. Partition 0 never leaves, since Kafka
     * closes a session that is empty.
     */
    void inSession(int partition) {
        if (sessionEpoch == 0 || random.nextInt(15) == 0) {
            byTopicId = random.nextBoolean();
            sessionEpoch = 0;
        }
        var request = switch (sessionEpoch == 0 ? 0 : random.nextInt(6)) {
            case 0, 1, 2 -> Requests.fetch(topic, position(sessionEpoch == 0 ? 0 : partition, Writes.MAX_BATCH_BYTES));
            case 3 ->
                Requests.fetch(topic)
                        .setForgottenTopicsData(List.of(new ForgottenTopic()
                                .setTopic(topic.name())
                                .setTopicId(topic.id())
                                .setPartitions(List.of(1))));
            default -> Requests.fetch(topic);
        };
        int skipped = sessionEpoch > 0 && random.nextInt(15) == 0 ? 1 : 0;
        int version = byTopicId
                ? random.nextInt(FIRST_WITH_TOPIC_IDS, Requests.FETCH_VERSION + 1)
                : random.nextInt(FIRST_WITH_SESSIONS, FIRST_WITH_TOPIC_IDS);
        var reply = broker.ask(
                request.setSessionId(sessionId).setSessionEpoch(sessionEpoch + skipped),
                version,
                FetchResponseData.class);
        if (reply.errorCode() == Errors.NONE.code()) {
            sessionId = reply.sessionId();
            sessionEpoch = sessionId == 0 ? 0 : sessionEpoch + 1;
        }
    }

    private FetchPartition position(int partition, int leastBytes) {
        return Requests.from(partition, writes.someOffset(partition))
                .setPartitionMaxBytes(leastBytes + random.nextInt(500));
    }
}
