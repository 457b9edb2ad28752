/** How a broker joins a cluster, stays in it and leaves it. */
@NullMarked
package io.millrace.coordinator.membership;

import org.jspecify.annotations.NullMarked;
