package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Requests;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class LeaderEpochTest extends OnePartition {
    @Test
    void theCurrentEpochEndsAtTheEndOfTheLog() {
        partition.append(Batches.of("a", "b"));

        var end = partition.endOfEpoch(partition.leaderEpoch());

        assertError(end.errorCode(), Errors.NONE);
        assertThat(end.leaderEpoch()).isEqualTo(partition.leaderEpoch());
        assertThat(end.endOffset()).isEqualTo(2);
    }

    @Test
    void theCurrentEpochOfAnEmptyLogEndsAtZero() {
        assertThat(partition.endOfEpoch(partition.leaderEpoch()).endOffset()).isZero();
    }

    @Test
    void anEpochThatHasNotBegunHasNoEnd() {
        partition.append(Batches.of("a"));

        var end = partition.endOfEpoch(partition.leaderEpoch() + 1);

        assertError(end.errorCode(), Errors.NONE);
        assertThat(end.leaderEpoch()).isEqualTo(-1);
        assertThat(end.endOffset()).isEqualTo(-1);
    }

    @Test
    void aReaderAheadOfTheLeadersLogIsToldWhereItDiverges() {
        partition.append(Batches.of("a"));
        int epoch = partition.leaderEpoch();

        var fetched = partition.fetch(Requests.fetch(topic, Requests.from(0, 5).setLastFetchedEpoch(epoch)));

        assertError(fetched.errorCode(), Errors.NONE);
        assertThat(fetched.divergingEpoch())
                .isEqualTo(
                        new FetchResponseData.EpochEndOffset().setEpoch(epoch).setEndOffset(1));
    }
}
