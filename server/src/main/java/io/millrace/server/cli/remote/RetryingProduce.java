package io.millrace.server.cli.remote;

import io.millrace.server.cli.remote.RemoteBroker.Answer;
import io.millrace.server.client.producer.KeyedRequest;
import io.millrace.server.http.reply.JsonObject;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;

/** One produce request, sent under one {@code Idempotency-Key} until its outcome is known or the time is up. */
final class RetryingProduce {
    /** As a Kafka producer's {@code delivery.timeout.ms}, and well within the time that a key is remembered. */
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private static final Duration PAUSE = Duration.ofSeconds(1);
    private static final String IN_DOUBT = " More of the last records sent may be stored than are counted.";

    private final RemoteBroker remote;
    private final JsonObject body;
    private final Map<String, String> key =
            Map.of(KeyedRequest.HEADER, UUID.randomUUID().toString());

    /** In wall time, which goes on while this machine sleeps, as a key's lifetime does. */
    private long deadlineMs = System.currentTimeMillis() + TIMEOUT.toMillis();

    /** Whether an attempt may have stored records that the last reply does not name. */
    private boolean inDoubt;

    private boolean retrying;

    RetryingProduce(RemoteBroker remote, JsonObject body) {
        this.remote = remote;
        this.body = body;
    }

    /** @param urlWorks whether a broker has answered there before, so that one that cannot be reached is waited for */
    JsonReply send(boolean urlWorks) {
        while (true) {
            try {
                Answer answer = remote.callOnce("POST", "/produce", body, key);
                JsonReply reply = answer.reply();
                Object error = reply.get("error");
                if (error == null) return reply;
                // Until a cluster's upgrade is finished there are no keys, and so no second attempt.
                if (!inDoubt && error.equals("idempotency_unavailable")) break;
                if (!inDoubt && error.equals("quota_exceeded")) {
                    LockSupport.parkNanos(PAUSE.toNanos());
                    deadlineMs = System.currentTimeMillis() + TIMEOUT.toMillis();
                    continue;
                }
                boolean retriable = answer.status() == 503 || answer.status() == 504 || error.equals("quota_exceeded");
                if (!retriable || !awaitRetry(reply.text("message"))) return inDoubt ? withDoubt(reply) : reply;
                inDoubt |= answer.status() == 504
                        || reply.objects("results").stream().anyMatch(RetryingProduce::mayBeStored);
            } catch (NoAnswer failure) {
                inDoubt |= failure.mayHaveArrived();
                boolean urlMayBeWrong = !urlWorks && !retrying && !inDoubt;
                if (urlMayBeWrong || !awaitRetry(String.valueOf(failure.getMessage())))
                    throw new CommandFailure(failure.getMessage() + (inDoubt ? IN_DOUBT : ""));
            }
        }
        return remote.call("POST", "/produce", body);
    }

    /** Returns whether there is time for another attempt. */
    private boolean awaitRetry(String cause) {
        if (!retrying)
            System.err.println("millrace: trying again for up to " + TIMEOUT.toMinutes() + " minutes. " + cause);
        retrying = true;
        LockSupport.parkNanos(PAUSE.toNanos());
        return System.currentTimeMillis() < deadlineMs;
    }

    private static boolean mayBeStored(JsonReply result) {
        return result.get("error") == null || "outcome_unknown".equals(result.get("error"));
    }

    private static JsonReply withDoubt(JsonReply refusal) {
        return refusal.with("message", refusal.text("message") + IN_DOUBT);
    }
}
