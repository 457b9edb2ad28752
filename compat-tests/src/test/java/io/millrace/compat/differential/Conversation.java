package io.millrace.compat.differential;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.differential.Side.Answer;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.RawClient;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.types.Struct;

/** One connection whose replies are kept for comparison. Ids keep their numbers from one reply to the next. */
final class Conversation implements AutoCloseable {
    private final RawClient client;
    private final Fields fields = new Fields();
    private final List<Answer> answers = new ArrayList<>();

    Conversation(Broker broker) {
        client = broker.connect();
    }

    <R extends ApiMessage> R ask(ApiMessage request, int version, Class<R> replyType) {
        return askUntil(request, version, replyType, reply -> true);
    }

    /** Keeps only the reply that was waited for. */
    <R extends ApiMessage> R askUntil(ApiMessage request, int version, Class<R> replyType, Predicate<R> isAwaited) {
        ApiKeys api = ApiKeys.forId(request.apiKey());
        var asked = fields.of(Structs.of(request, (short) version, api.messageType.requestSchemas()));
        R reply = eventually()
                .until(
                        () -> client.call(request, version, replyType),
                        answer -> Side.isSettled(structOf(answer, version)) && isAwaited.test(answer));
        answers.add(new Answer(
                api.name + " v" + version + " in a history at step " + answers.size() + ": " + asked,
                fields.of(structOf(reply, version))));
        return reply;
    }

    List<Answer> answers() {
        return List.copyOf(answers);
    }

    private static Struct structOf(ApiMessage reply, int version) {
        return Structs.of(
                reply,
                (short) version,
                ApiKeys.forId(reply.apiKey()).messageType.responseSchemas());
    }

    @Override
    public void close() {
        client.close();
    }
}
