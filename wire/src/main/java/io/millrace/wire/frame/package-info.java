/** Length-prefixed frames, to and from a socket, with as little copying as the kernel allows. */
@NullMarked
package io.millrace.wire.frame;

import org.jspecify.annotations.NullMarked;
