package io.millrace.server.replica;

import io.millrace.log.batch.RecordBatch;
import java.util.concurrent.atomic.LongAdder;

/** What clients have written to one replica and read from it since it was opened. Thread-safe. */
public record ClientTraffic(LongAdder recordsIn, LongAdder bytesIn, LongAdder bytesOut) {
    ClientTraffic() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }

    void onAppended(RecordBatch batch) {
        if (batch.isControl()) return;
        recordsIn.add(batch.recordCount());
        bytesIn.add(batch.sizeBytes());
    }
}
