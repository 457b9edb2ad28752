/** Searches a topic's partitions together, in steps of a bounded cost. */
@NullMarked
package io.millrace.server.client.search;

import org.jspecify.annotations.NullMarked;
