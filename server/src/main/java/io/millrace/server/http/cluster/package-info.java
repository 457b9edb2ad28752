/** A small Kafka client inside the broker, so that HTTP takes the same code paths as the Kafka port. Owned by the HTTP event loop. */
@NullMarked
package io.millrace.server.http.cluster;

import org.jspecify.annotations.NullMarked;
