/** Consumer groups seen from outside: their members, offsets and lag. Owned by the HTTP event loop. */
@NullMarked
package io.millrace.server.http.groups;

import org.jspecify.annotations.NullMarked;
