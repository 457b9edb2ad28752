package io.millrace.log.batch;

import java.nio.ByteBuffer;

/** Borrows one whole v2 batch that starts at index 0. Copy it to keep it beyond the request. */
public record RecordBatch(ByteBuffer bytes) {}
