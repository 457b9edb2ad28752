package io.millrace.compat.chaos.history;

import static io.millrace.compat.chaos.history.Anomaly.Kind.ABORTED_READ;
import static io.millrace.compat.chaos.history.Anomaly.Kind.DOUBLED_RECORD;
import static io.millrace.compat.chaos.history.Anomaly.Kind.LOST_RECORD;
import static io.millrace.compat.chaos.history.Anomaly.Kind.NO_PROGRESS;
import static io.millrace.compat.chaos.history.Anomaly.Kind.OFFSET_WENT_BACK;
import static io.millrace.compat.chaos.history.Anomaly.Kind.POSITION_WENT_BACK;
import static io.millrace.compat.chaos.history.Anomaly.Kind.RECORD_NEVER_SENT;
import static io.millrace.compat.chaos.history.Anomaly.Kind.REORDERED_RECORDS;
import static io.millrace.compat.chaos.history.Anomaly.Kind.SKIPPED_RECORD;
import static io.millrace.compat.chaos.history.Anomaly.Kind.TORN_TRANSACTION;
import static io.millrace.compat.chaos.history.Anomaly.Kind.TWO_VALUES_AT_ONE_OFFSET;
import static io.millrace.compat.chaos.history.Event.Isolation.READ_COMMITTED;
import static io.millrace.compat.chaos.history.Event.Isolation.READ_UNCOMMITTED;
import static io.millrace.compat.chaos.history.Event.Outcome.ACKNOWLEDGED;
import static io.millrace.compat.chaos.history.Event.Outcome.FAILED;
import static io.millrace.compat.chaos.history.Event.Outcome.UNKNOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.chaos.history.Event.Message;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Pass;
import io.millrace.compat.chaos.history.Event.TransactionId;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each anomaly, planted; and beside it what looks alike but is allowed. A log is written as {@code offset=sequence ...}. */
class CheckerTest {
    private static final Pass READER = new Pass("reader", 1, READ_COMMITTED);
    private static final Pass READER_AGAIN = new Pass("reader", 2, READ_COMMITTED);

    private final List<Event> events = new ArrayList<>();
    private long nowMs;

    @Test
    void aSendWithAnUnknownOutcomeMayBeMissingOrLandLate() {
        send(1, UNKNOWN, -1);
        send(2, UNKNOWN, -1);
        send(3, ACKNOWLEDGED, 0);
        send(4, FAILED, -1);
        read(READER, "a", "0=3 1=1");
        read(READER_AGAIN, "a", "0=3");
        close("a", "0=3 1=1");

        assertFinds();
    }

    @Test
    void aJobMayComeAgainUntilItsAcceptanceIsConfirmed() {
        send(1, ACKNOWLEDGED, 0);
        close("a", "0=1");
        events.add(new Event.Delivery(10, 11, "a", 0, "k"));
        events.add(new Event.Acceptance(12, "a", 0, false));
        events.add(new Event.Acceptance(14, "a", 0, true));
        events.add(new Event.Delivery(13, 15, "a", 0, "k"));
        assertFinds();

        events.add(new Event.Delivery(15, 16, "a", 0, "k"));
        assertFinds(Anomaly.Kind.JOB_CAME_BACK);
    }

    @Test
    void aJobOvertakesOneOfItsKeyThatIsNeverDone() {
        send(1, ACKNOWLEDGED, 0);
        send(2, ACKNOWLEDGED, 1);
        close("a", "0=1 1=2");
        events.add(new Event.Delivery(10, 11, "a", 0, "k"));
        events.add(new Event.Delivery(10, 11, "a", 1, "k"));
        events.add(new Event.Acceptance(12, "a", 1, false));

        assertFinds(Anomaly.Kind.JOB_OUT_OF_ORDER, Anomaly.Kind.LOST_JOB);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0=1 1=2     | 0=1 1=2 |
            0=1         | 0=1     | LOST_RECORD
            0=1 2=2     | 0=1 2=2 | DOUBLED_RECORD
            0=1 1=2 2=3 | 0=1 1=2 | RECORD_NEVER_SENT
            0=1 1=2     | 0=1 1=1 | TWO_VALUES_AT_ONE_OFFSET
            0=1 1=2     | 1=2     | SKIPPED_RECORD
            """)
    void aLinksCopyHasTheSourcesRecordsAtTheirOffsets(String leader, String follower, Anomaly.Kind planted) {
        send(1, UNKNOWN, -1);
        send(2, UNKNOWN, -1);
        read(new Pass("source", 1, READ_COMMITTED), "a", "0=1 1=2");
        close("a", leader);
        read(new Pass("rack-1", 2, READ_COMMITTED), "a", follower);

        if (planted == null) assertFinds();
        else assertThat(anomalies()).extracting(Anomaly::kind).contains(planted);
    }

    @Test
    void anAcknowledgedRecordIsLost() {
        send(1, ACKNOWLEDGED, 0);
        send(2, ACKNOWLEDGED, 1);
        close("a", "0=1");

        assertFinds(LOST_RECORD);
        assertThat(anomalies().get(0).evidence()).containsExactly(events.get(1));
    }

    @Test
    void aRecordThatWasOnlyReadIsLost() {
        send(1, UNKNOWN, -1);
        read(READER, "a", "0=1");
        close("a", "");

        assertFinds(LOST_RECORD);
    }

    @Test
    void nothingIsLostFromAPartitionWithNoClosingRead() {
        send(1, ACKNOWLEDGED, 0);

        assertFinds();
    }

    @Test
    void compactionMayRemoveOnlyWhatALaterRecordReplaces() {
        sendKeyed(1, "x", 0);
        sendKeyed(2, "y", 1);
        sendKeyed(3, "x", 2);
        read(READER, "a", "1=2 2=3");
        close("a", "1=2 2=3");
        assertFinds();

        sendKeyed(4, "y", 3);
        assertFinds(LOST_RECORD);
    }

    @Test
    void aRecordIsDoubled() {
        send(1, ACKNOWLEDGED, 1);
        close("a", "0=1 1=1");

        assertFinds(DOUBLED_RECORD);
    }

    @Test
    void aProducerThatGivesUpOnARecordMayItselfDoubleThoseWaitingBehindIt() {
        send(1, UNKNOWN, -1);
        events.add(new Event.Send(
                0, ++nowMs, new Message("p", 2, "a", Optional.empty(), Optional.empty()), ACKNOWLEDGED, 1));
        read(READER, "a", "0=2 1=2");
        assertFinds();
        assertThat(Checker.check(events, 1).excused()).containsOnlyKeys(Excuse.RENUMBERED_DUPLICATE);

        send(3, UNKNOWN, -1);
        read(READER, "a", "2=3 3=3");
        assertFinds(DOUBLED_RECORD);
    }

    @Test
    void recordsAreReordered() {
        send(1, ACKNOWLEDGED, 1);
        send(2, ACKNOWLEDGED, 0);
        close("a", "0=2 1=1");

        assertFinds(REORDERED_RECORDS);
    }

    @Test
    void oneOffsetHasTwoValues() {
        send(1, UNKNOWN, -1);
        send(2, ACKNOWLEDGED, 0);
        read(READER, "a", "0=1");

        assertFinds(TWO_VALUES_AT_ONE_OFFSET);
    }

    @Test
    void aRecordIsReadThatFailedOrWasSentElsewhereOrNotAtAll() {
        send(1, FAILED, -1);
        send(2, UNKNOWN, -1);
        read(READER, "a", "0=1");
        read(READER, "b", "0=2 1=3");

        assertThat(anomalies()).hasSize(3).allMatch(anomaly -> anomaly.kind() == RECORD_NEVER_SENT);
    }

    @Test
    void aConsumerSkipsARecordThatItHadSeenOnAnEarlierPass() {
        sendThree();
        read(READER, "a", "0=1 1=2 2=3");
        read(READER_AGAIN, "a", "0=1 2=3");

        assertFinds(SKIPPED_RECORD);
    }

    @Test
    void aGroupSkipsARecordAsAPartitionChangesHands() {
        sendThree();
        read(READER, "a", "0=1");
        read(READER_AGAIN, "a", "2=3");

        assertFinds(SKIPPED_RECORD);
    }

    @Test
    void aConsumerGoesBack() {
        sendThree();
        read(READER, "a", "0=1 1=2 1=2");

        assertFinds(OFFSET_WENT_BACK);
    }

    @Test
    void theEndOfAPartitionGoesBack() {
        events.add(new Event.EndOffset(1, "one", "a", 7));
        events.add(new Event.EndOffset(2, "another", "a", 6));
        assertFinds();

        events.add(new Event.EndOffset(3, "one", "a", 6));
        assertFinds(OFFSET_WENT_BACK);
    }

    @Test
    void aCommittedPositionGoesBack() {
        commit(0, 1, 10, ACKNOWLEDGED);
        commit(2, 5, 20, ACKNOWLEDGED);
        fetchPosition(3, 4, 10);
        fetchPosition(3, 4, 20);
        assertFinds();

        fetchPosition(6, 7, 10);
        assertFinds(POSITION_WENT_BACK);
    }

    @Test
    void aCommittedPositionVanishes() {
        commit(2, 3, 10, ACKNOWLEDGED);
        fetchPosition(0, 1, -1);
        assertFinds();

        fetchPosition(4, 5, -1);
        assertFinds(POSITION_WENT_BACK);
    }

    @Test
    void aCommitWithAnUnknownOutcomeMayLandAfterALaterOne() {
        commit(0, 1, 10, UNKNOWN);
        commit(2, 3, 20, ACKNOWLEDGED);
        fetchPosition(4, 5, 10);

        assertFinds();
    }

    @Test
    void anAbortedRecordIsRead() {
        transaction(FAILED, -1);
        read(new Pass("dirty", 1, READ_UNCOMMITTED), "a", "0=1");
        close("a", "");
        close("b", "");
        assertFinds();

        read(READER, "a", "0=1");
        assertFinds(ABORTED_READ);
    }

    @ParameterizedTest
    @EnumSource(names = {"ACKNOWLEDGED", "UNKNOWN"})
    void aWholeTransactionIsAllowed(Outcome outcome) {
        transaction(outcome, 1);
        close("a", "0=1");
        close("b", "0=2");

        assertFinds();
    }

    @Test
    void aTransactionWithAnUnknownOutcomeMayLeaveNothing() {
        transaction(UNKNOWN, -1);
        close("a", "");
        close("b", "");

        assertFinds();
    }

    @Test
    void aCommittedTransactionIsLost() {
        transaction(ACKNOWLEDGED, 1);
        close("a", "");
        close("b", "");

        assertFinds(LOST_RECORD);
    }

    @ParameterizedTest
    @EnumSource(names = {"ACKNOWLEDGED", "UNKNOWN"})
    void aTransactionIsTornBetweenPartitions(Outcome outcome) {
        transaction(outcome, 1);
        close("a", "0=1");
        close("b", "");

        assertFinds(TORN_TRANSACTION);
    }

    @ParameterizedTest
    @EnumSource(names = {"ACKNOWLEDGED", "UNKNOWN"})
    void recordsCommitWithoutTheirPosition(Outcome outcome) {
        transaction(outcome, -1);
        close("a", "0=1");
        close("b", "0=2");

        assertFinds(TORN_TRANSACTION);
    }

    @ParameterizedTest
    @EnumSource(names = {"FAILED", "UNKNOWN"})
    void aPositionCommitsWithoutItsRecords(Outcome outcome) {
        transaction(outcome, 1);
        close("a", "");
        close("b", "");

        assertFinds(TORN_TRANSACTION);
    }

    @Test
    void anAlarmIsAnAnomaly() {
        events.add(new Event.Alarm(1, NO_PROGRESS, "a has no leader"));

        assertThat(Checker.describe(anomalies())).isEqualToIgnoringNewLines("NO_PROGRESS (1 in all): a has no leader");
    }

    @Test
    void onlyTheEarliestOfAKindIsShown() {
        send(1, ACKNOWLEDGED, 0);
        send(2, ACKNOWLEDGED, 1);
        close("a", "");

        assertThat(Checker.describe(anomalies()).lines())
                .containsExactly("LOST_RECORD (2 in all): p/1 to a is not in the closing read", "    " + events.get(0));
    }

    @Test
    void excusesAreBoundedByTheFaults() {
        while (events.size() < Excuse.FAILED_START.bound(1))
            events.add(new Event.Excused(1, Excuse.FAILED_START, "no etcd"));
        assertFinds();

        events.add(new Event.Excused(2, Excuse.FAILED_START, "no etcd"));
        assertFinds(Anomaly.Kind.TOO_MANY_EXCUSES);
    }

    private List<Anomaly> anomalies() {
        return Checker.check(events, 1).anomalies();
    }

    private void assertFinds(Anomaly.Kind... kinds) {
        assertThat(anomalies().stream().map(Anomaly::kind).distinct()).containsExactly(kinds);
    }

    private void send(long sequence, Outcome outcome, long offset) {
        events.add(new Event.Send(
                ++nowMs, nowMs, new Message("p", sequence, "a", Optional.empty(), Optional.empty()), outcome, offset));
    }

    private void sendKeyed(long sequence, String key, long offset) {
        events.add(new Event.Send(
                ++nowMs,
                nowMs,
                new Message("p", sequence, "a", Optional.of(key), Optional.empty()),
                ACKNOWLEDGED,
                offset));
    }

    private void sendThree() {
        for (int offset = 0; offset < 3; offset++) send(offset + 1, ACKNOWLEDGED, offset);
        close("a", "0=1 1=2 2=3");
    }

    /** Number 1, which writes record 1 to a and record 2 to b. */
    private void transaction(Outcome outcome, long positionAfterwards) {
        var id = new TransactionId("p", 1);
        events.add(new Event.Send(
                ++nowMs, nowMs, new Message("p", 1, "a", Optional.empty(), Optional.of(id)), ACKNOWLEDGED, 0));
        events.add(new Event.Send(
                ++nowMs, nowMs, new Message("p", 2, "b", Optional.empty(), Optional.of(id)), ACKNOWLEDGED, 0));
        events.add(new Event.Transaction(++nowMs, id, outcome));
        events.add(new Event.TransactionPosition(++nowMs, id, positionAfterwards));
    }

    private void read(Pass pass, String partition, String log) {
        if (log.isEmpty()) return;
        for (String entry : log.split(" ", -1)) {
            String[] parts = entry.split("=", -1);
            events.add(new Event.Read(++nowMs, pass, partition, Long.parseLong(parts[0]), "p/" + parts[1]));
        }
    }

    private void close(String partition, String log) {
        read(new Pass(Pass.CLOSING, 0, READ_COMMITTED), partition, log);
        events.add(new Event.Closed(++nowMs, partition));
    }

    private void commit(long fromMs, long toMs, long position, Outcome outcome) {
        events.add(new Event.Commit(fromMs, toMs, "group", "a", position, outcome));
    }

    private void fetchPosition(long fromMs, long toMs, long position) {
        events.add(new Event.Position(fromMs, toMs, "group", "a", position));
    }
}
