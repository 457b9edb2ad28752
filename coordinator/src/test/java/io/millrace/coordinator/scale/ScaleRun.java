package io.millrace.coordinator.scale;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What {@code bin/scale} runs. Its name keeps it out of the usual tests. */
class ScaleRun {
    @Test
    @Timeout(value = 2, unit = TimeUnit.HOURS)
    void everyPartitionIsServedAfterEachFailure() throws IOException {
        var size = new Size(
                Integer.getInteger("millrace.scale.brokers", 1000),
                Integer.getInteger("millrace.scale.partitions", 1_000_000),
                Integer.getInteger("millrace.scale.racks", 3));
        Trial.run(size, System.out);
    }
}
