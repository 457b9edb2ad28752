/** The Kafka port: accepts connections, decodes their requests, and answers them in order. */
@NullMarked
package io.millrace.wire.server;

import org.jspecify.annotations.NullMarked;
