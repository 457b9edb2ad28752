/** The commands that talk to a running broker, through its HTTP API. */
@NullMarked
package io.millrace.server.cli.remote;

import org.jspecify.annotations.NullMarked;
