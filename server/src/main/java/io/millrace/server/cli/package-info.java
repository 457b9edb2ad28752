/** The command line, and the process around a broker: its log, its signals and its exit status. */
@NullMarked
package io.millrace.server.cli;

import org.jspecify.annotations.NullMarked;
