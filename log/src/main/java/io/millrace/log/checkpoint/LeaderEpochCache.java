package io.millrace.log.checkpoint;

import io.millrace.log.batch.RecordBatch;
import io.millrace.log.model.EpochEnd;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Where each leader epoch's batches begin (KIP-101). Immutable, and learnt from the batches alone. */
public record LeaderEpochCache(List<Start> starts) {
    public static final LeaderEpochCache NONE = new LeaderEpochCache(List.of());
    static final int UNKNOWN = -1;

    record Start(int epoch, long offset) {}

    public static LeaderEpochCache readFrom(ByteBuffer input) {
        List<Start> starts = new ArrayList<>();
        for (int left = input.getInt(); left > 0; left--) starts.add(new Start(input.getInt(), input.getLong()));
        return new LeaderEpochCache(List.copyOf(starts));
    }

    public void writeTo(DataOutput output) throws IOException {
        output.writeInt(starts.size());
        for (Start start : starts) {
            output.writeInt(start.epoch);
            output.writeLong(start.offset);
        }
    }

    public int last() {
        return starts.isEmpty() ? UNKNOWN : starts.get(starts.size() - 1).epoch;
    }

    public int at(long offset) {
        for (int i = starts.size() - 1; i >= 0; i--) {
            if (starts.get(i).offset <= offset) return starts.get(i).epoch;
        }
        return UNKNOWN;
    }

    public EpochEnd endOf(int epoch, long logEndOffset) {
        long endOffset = logEndOffset;
        for (int i = starts.size() - 1; i >= 0; i--) {
            if (starts.get(i).epoch <= epoch) return new EpochEnd(starts.get(i).epoch, endOffset);
            endOffset = starts.get(i).offset;
        }
        return new EpochEnd(epoch, endOffset);
    }

    public LeaderEpochCache plus(RecordBatch batch) {
        if (batch.leaderEpoch() <= last()) return this;
        List<Start> more = new ArrayList<>(starts);
        more.add(new Start(batch.leaderEpoch(), batch.baseOffset()));
        return new LeaderEpochCache(List.copyOf(more));
    }

    public LeaderEpochCache below(long endOffset) {
        return new LeaderEpochCache(
                starts.stream().filter(start -> start.offset < endOffset).toList());
    }

    /** Keeps the epoch of the record before {@code startOffset}, so a fully expired log still has its last epoch. */
    public LeaderEpochCache from(long startOffset) {
        int firstKept = at(startOffset - 1);
        return new LeaderEpochCache(
                starts.stream().filter(start -> start.epoch >= firstKept).toList());
    }
}
