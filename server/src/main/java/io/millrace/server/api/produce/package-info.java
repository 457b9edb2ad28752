/** Produce: checking batches and appending them on the event loop that read them. */
@NullMarked
package io.millrace.server.api.produce;

import org.jspecify.annotations.NullMarked;
