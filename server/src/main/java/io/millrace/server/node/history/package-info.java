/** The last hour of traffic, lag and health, and recent changes to the cluster. Every broker keeps a copy, in memory. */
@NullMarked
package io.millrace.server.node.history;

import org.jspecify.annotations.NullMarked;
