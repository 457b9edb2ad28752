package io.millrace.compat.chaos.load;

import io.millrace.compat.chaos.history.Anomaly;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.InvalidTxnStateException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.StaleMemberEpochException;
import org.apache.kafka.common.errors.TransactionAbortableException;
import org.apache.kafka.common.errors.TransactionAbortedException;
import org.apache.kafka.common.errors.UnknownMemberIdException;

/** Tells the exceptions that faults may cause in a client from those that show a broken promise. */
final class Failures {
    /** Besides the retriable ones: how a producer learns that its transaction has timed out, and a member that it has been evicted. */
    private static final List<Class<? extends Exception>> ORDINARY = List.of(
            RetriableException.class,
            ProducerFencedException.class,
            InvalidProducerEpochException.class,
            InvalidTxnStateException.class,
            TransactionAbortableException.class,
            TransactionAbortedException.class,
            UnknownMemberIdException.class,
            StaleMemberEpochException.class);

    /** How a transactional producer says that it gave up on a send. The exception has no type of its own. */
    private static final String SEND_TIMED_OUT = "hasn't received acknowledgment for some previously sent messages";

    private Failures() {}

    static void judge(String client, RuntimeException failure, Context context) {
        List<Throwable> causes = Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .toList();
        String text = client + ": " + causes;
        if (failure instanceof OffsetOutOfRangeException) {
            context.history().alarm(Anomaly.Kind.OFFSET_WENT_BACK, text);
        } else if (text.contains("corrupt")
                ? !context.isDamageExpected()
                : causes.stream().noneMatch(Failures::isOrdinary)) {
            context.history().alarm(Anomaly.Kind.CLIENT_FAILED, text);
        }
    }

    private static boolean isOrdinary(Throwable cause) {
        return String.valueOf(cause.getMessage()).contains(SEND_TIMED_OUT)
                || ORDINARY.stream().anyMatch(type -> type.isInstance(cause));
    }
}
