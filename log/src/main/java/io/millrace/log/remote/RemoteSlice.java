package io.millrace.log.remote;

import io.millrace.log.model.AbortedTransaction;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Complete batches from the bucket. They are shared with the cache, and must not be changed.
 *
 * @param aborted the aborted transactions that overlap them
 */
public record RemoteSlice(ByteBuffer batches, List<AbortedTransaction> aborted) {}
