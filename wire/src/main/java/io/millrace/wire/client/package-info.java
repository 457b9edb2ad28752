/** The broker-to-broker client, on real sockets. */
@NullMarked
package io.millrace.wire.client;

import org.jspecify.annotations.NullMarked;
