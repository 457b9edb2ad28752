/** What a Kafka API's handler sees of the network. */
@NullMarked
package io.millrace.wire.api;

import org.jspecify.annotations.NullMarked;
