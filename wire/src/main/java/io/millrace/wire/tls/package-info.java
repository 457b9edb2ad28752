/** TLS on a socket, for both its ends. Nothing here is loaded for a plaintext one. */
@NullMarked
package io.millrace.wire.tls;

import org.jspecify.annotations.NullMarked;
