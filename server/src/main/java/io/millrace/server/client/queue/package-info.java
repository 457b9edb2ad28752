/** Works with share groups for the HTTP API: receives and acknowledges jobs, counts them, and redrives dead letters. */
@NullMarked
package io.millrace.server.client.queue;

import org.jspecify.annotations.NullMarked;
