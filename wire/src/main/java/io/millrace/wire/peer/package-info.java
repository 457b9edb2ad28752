/** Requests from one broker to another. */
@NullMarked
package io.millrace.wire.peer;

import org.jspecify.annotations.NullMarked;
