/** The wiring: the one place that picks real threads, sockets, disks and stores. */
@NullMarked
package io.millrace.server.broker;

import org.jspecify.annotations.NullMarked;
