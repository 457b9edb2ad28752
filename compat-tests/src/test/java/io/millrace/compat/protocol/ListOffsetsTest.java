package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Requests;
import java.util.List;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ListOffsetsTest extends OnePartition {
    @ParameterizedTest
    @EnumSource
    void aTimeInsideABatchFindsTheFirstRecordAtOrAfterIt(CompressionType codec) {
        partition.append(Batches.at(codec, 2, 4, 6, 8));

        assertFound(0, 0, 2);
        assertFound(3, 1, 4);
        assertFound(8, 3, 8);
        assertFound(9, -1, -1);
    }

    @ParameterizedTest
    @EnumSource
    void theGreatestTimeNeedNotBeTheLast(CompressionType codec) {
        partition.append(Batches.at(codec, 10));
        partition.append(Batches.at(codec, 20, 50, 30));
        partition.append(Batches.at(codec, 40));

        assertFound(Requests.MAX_TIMESTAMP, 2, 50);
        assertFound(35, 2, 50);
    }

    @Test
    void anEmptyLogHasEndsButNoTimes() {
        assertFound(Requests.EARLIEST, 0, -1);
        assertFound(Requests.LATEST, 0, -1);
        assertFound(0, -1, -1);
        assertFound(Requests.MAX_TIMESTAMP, -1, -1);
    }

    @Test
    void aTimeIsFoundAmongManyIndexedBatches() {
        for (int n = 0; n < 500; n++) {
            partition.append(Batches.at(CompressionType.NONE, 10L * n, 10L * n + 5));
        }

        assertFound(3_331, 667, 3_335);
        assertFound(Requests.LATEST, 1_000, -1);
        assertThat(partition.listOffsets(3_331).leaderEpoch()).isEqualTo(partition.leaderEpoch());
    }

    @Test
    void withoutTieredStorageTheLocalStartIsTheStartAndNothingIsTiered() {
        partition.append(Batches.at(CompressionType.NONE, 1, 2, 3));
        partition.deleteBefore(1);

        assertFound(-4, 1, -1);
        assertFound(-5, -1, -1);
        assertFound(-6, -1, -1);
    }

    @Test
    void deletedRecordsAreNotFound() {
        partition.append(Batches.at(CompressionType.NONE, 1, 2, 3));
        partition.deleteBefore(2);

        assertFound(Requests.EARLIEST, 2, -1);
        assertFound(0, 2, 3);
    }

    private void assertFound(long asked, long offset, long timestamp) {
        var found = partition.listOffsets(asked);
        assertError(found.errorCode(), Errors.NONE);
        assertThat(List.of(found.offset(), found.timestamp()))
                .as("offset and time for %d", asked)
                .containsExactly(offset, timestamp);
    }
}
