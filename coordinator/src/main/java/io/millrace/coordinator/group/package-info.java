/** The group coordinator. This package is its door, and the only one in it that knows of threads and futures. */
@NullMarked
package io.millrace.coordinator.group;

import org.jspecify.annotations.NullMarked;
