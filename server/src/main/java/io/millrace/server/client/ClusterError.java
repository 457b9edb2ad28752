package io.millrace.server.client;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import io.millrace.coordinator.metadata.record.TopicPartition;
import io.millrace.server.common.Futures;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** An error of Kafka's protocol. */
public final class ClusterError extends ClientException {
    private final Errors error;

    public ClusterError(Errors error, @Nullable String message) {
        super(
                kindOf(error),
                error.name().toLowerCase(Locale.ROOT),
                null,
                message == null || message.isEmpty() ? messageOf(error) : message);
        this.error = error;
    }

    /** Why a partition could not be read at {@code place}, such as "offset 5". */
    public static ClusterError ofRead(Errors error, TopicPartition partition, String place) {
        return new ClusterError(
                error,
                partition
                        + switch (error) {
                            case OFFSET_OUT_OF_RANGE ->
                                " has no " + place + ". Start from earliest or latest, or from a time.";
                            case KAFKA_STORAGE_ERROR, CORRUPT_MESSAGE ->
                                " cannot be read at " + place
                                        + " from its leader's disk or remote storage. That broker's log has the cause.";
                            default ->
                                kindOf(error) == Kind.UNAVAILABLE
                                        ? " has no leader that answers. See /brokers for which are down."
                                        : " cannot be read at " + place + ": " + error.message();
                        });
    }

    public static void check(short errorCode) {
        check(errorCode, null);
    }

    public static void check(short errorCode, @Nullable String message) {
        if (errorCode != Errors.NONE.code()) throw new ClusterError(Errors.forCode(errorCode), message);
    }

    /** The protocol's error behind a future's failure; UNKNOWN_SERVER_ERROR if there is none. */
    public static Errors errorOf(Throwable failure) {
        return Futures.unwrap(failure) instanceof ClusterError refusal ? refusal.error : Errors.UNKNOWN_SERVER_ERROR;
    }

    /** Whether asking again may help, once an election or a rebalance is over. */
    public static boolean isRetriable(Throwable failure) {
        return kindOf(errorOf(failure)) == Kind.UNAVAILABLE;
    }

    /** Replaces a retriable failure with {@code fallback}. */
    public static <T> CompletableFuture<T> orIfRetriable(CompletableFuture<T> future, T fallback) {
        return future.exceptionallyCompose(
                failure -> isRetriable(failure) ? completedFuture(fallback) : failedFuture(failure));
    }

    private static String messageOf(Errors error) {
        return error == Errors.COORDINATOR_LOAD_IN_PROGRESS
                ? "The coordinator has not loaded its log. If this lasts, `millrace status` says why."
                : error.message();
    }

    private static Kind kindOf(Errors error) {
        return switch (error) {
            case NETWORK_EXCEPTION,
                    REQUEST_TIMED_OUT,
                    BROKER_NOT_AVAILABLE,
                    LEADER_NOT_AVAILABLE,
                    NOT_LEADER_OR_FOLLOWER,
                    FENCED_LEADER_EPOCH,
                    UNKNOWN_LEADER_EPOCH,
                    OFFSET_NOT_AVAILABLE,
                    NOT_ENOUGH_REPLICAS,
                    NOT_ENOUGH_REPLICAS_AFTER_APPEND,
                    KAFKA_STORAGE_ERROR,
                    NOT_COORDINATOR,
                    COORDINATOR_NOT_AVAILABLE,
                    COORDINATOR_LOAD_IN_PROGRESS,
                    REBALANCE_IN_PROGRESS,
                    UNSTABLE_OFFSET_COMMIT,
                    // This broker's image was asked first, so it is the other broker that has yet to hear of the topic.
                    UNKNOWN_TOPIC_OR_PARTITION,
                    UNKNOWN_TOPIC_ID -> Kind.UNAVAILABLE;
            case TOPIC_DELETION_DISABLED,
                    TOPIC_AUTHORIZATION_FAILED,
                    GROUP_AUTHORIZATION_FAILED,
                    CLUSTER_AUTHORIZATION_FAILED -> Kind.FORBIDDEN;
            case GROUP_ID_NOT_FOUND -> Kind.NOT_FOUND;
            case TOPIC_ALREADY_EXISTS,
                    NON_EMPTY_GROUP,
                    INCONSISTENT_GROUP_PROTOCOL,
                    GROUP_MAX_SIZE_REACHED,
                    UNKNOWN_MEMBER_ID,
                    ILLEGAL_GENERATION -> Kind.CONFLICT;
            case MESSAGE_TOO_LARGE, RECORD_LIST_TOO_LARGE, INVALID_COMMIT_OFFSET_SIZE -> Kind.TOO_LARGE;
            case THROTTLING_QUOTA_EXCEEDED -> Kind.TOO_MANY;
            case UNKNOWN_SERVER_ERROR, CORRUPT_MESSAGE -> Kind.INTERNAL;
            default -> Kind.INVALID;
        };
    }
}
