/** Turns the {@code ssl.*} settings into TLS for listeners and dialers, and keeps it current as the files change. */
@NullMarked
package io.millrace.server.tls;

import org.jspecify.annotations.NullMarked;
