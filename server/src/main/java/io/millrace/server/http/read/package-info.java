/** Reads records for HTTP clients, from whichever brokers lead them. Owned by the HTTP event loop. */
@NullMarked
package io.millrace.server.http.read;

import org.jspecify.annotations.NullMarked;
