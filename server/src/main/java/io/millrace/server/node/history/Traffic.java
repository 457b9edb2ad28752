package io.millrace.server.node.history;

import io.millrace.coordinator.runtime.FieldReader;
import io.millrace.coordinator.runtime.FieldWriter;
import java.util.stream.DoubleStream;

/** What clients write and read, per second. */
public record Traffic(double recordsIn, double bytesIn, double bytesOut) {
    static final Traffic NONE = new Traffic(0, 0, 0);

    public double bytes() {
        return bytesIn + bytesOut;
    }

    Traffic plus(Traffic other) {
        return new Traffic(recordsIn + other.recordsIn, bytesIn + other.bytesIn, bytesOut + other.bytesOut);
    }

    void write(FieldWriter out) {
        DoubleStream.of(recordsIn, bytesIn, bytesOut).forEach(rate -> out.int64(Double.doubleToLongBits(rate)));
    }

    static Traffic read(FieldReader in) {
        return new Traffic(rateIn(in), rateIn(in), rateIn(in));
    }

    private static double rateIn(FieldReader in) {
        return Double.longBitsToDouble(in.int64());
    }
}
