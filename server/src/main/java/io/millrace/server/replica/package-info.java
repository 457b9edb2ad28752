/** This broker's copies of partitions, and what it does as their leader or follower. */
@NullMarked
package io.millrace.server.replica;

import org.jspecify.annotations.NullMarked;
