/** Kafka's v2 record batches: reading, checking and building them. */
@NullMarked
package io.millrace.log.batch;

import org.jspecify.annotations.NullMarked;
