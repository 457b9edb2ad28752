package io.millrace.log.remote;

import io.millrace.log.model.AbortedTransaction;
import io.millrace.log.segment.AbortedTxn;
import java.io.DataOutput;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/**
 * How a remote segment divides into blocks, the units in which it is downloaded, checked and cached.
 *
 * @param aborts every aborted transaction that overlaps the segment, even if its marker is in a later one
 */
record BlockIndex(List<Block> blocks, List<AbortedTxn> aborts) {
    /**
     * Whole batches.
     *
     * @param checksum also covers the fields that a batch's own CRC leaves out
     */
    record Block(long position, int sizeBytes, long endOffset, long maxTimestamp, int checksum) {}

    static BlockIndex readFrom(ByteBuffer input) {
        List<Block> blocks = new ArrayList<>();
        for (int left = input.getInt(); left > 0; left--) {
            blocks.add(new Block(input.getLong(), input.getInt(), input.getLong(), input.getLong(), input.getInt()));
        }
        List<AbortedTxn> aborts = new ArrayList<>();
        for (int left = input.getInt(); left > 0; left--)
            aborts.add(new AbortedTxn(input.getLong(), input.getLong(), input.getLong()));
        return new BlockIndex(blocks, aborts);
    }

    void writeTo(DataOutput output) throws IOException {
        output.writeInt(blocks.size());
        for (Block block : blocks) {
            output.writeLong(block.position);
            output.writeInt(block.sizeBytes);
            output.writeLong(block.endOffset);
            output.writeLong(block.maxTimestamp);
            output.writeInt(block.checksum);
        }
        output.writeInt(aborts.size());
        for (AbortedTxn abort : aborts) {
            output.writeLong(abort.producerId());
            output.writeLong(abort.firstOffset());
            output.writeLong(abort.markerOffset());
        }
    }

    List<AbortedTransaction> abortedBetween(long fromOffset, long toOffset) {
        return aborts.stream()
                .filter(abort -> abort.markerOffset() >= fromOffset && abort.firstOffset() < toOffset)
                .map(abort -> new AbortedTransaction(abort.producerId(), abort.firstOffset()))
                .toList();
    }
}
