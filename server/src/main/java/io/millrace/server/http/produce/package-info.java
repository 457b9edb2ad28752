/** Writes records for HTTP clients: in order, once each, and many to a batch. Owned by the HTTP event loop. */
@NullMarked
package io.millrace.server.http.produce;

import org.jspecify.annotations.NullMarked;
