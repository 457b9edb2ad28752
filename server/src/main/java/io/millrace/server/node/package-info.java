/** A member of a cluster, put together over any clock, disk, network and store. */
@NullMarked
package io.millrace.server.node;

import org.jspecify.annotations.NullMarked;
