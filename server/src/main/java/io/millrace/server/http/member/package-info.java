/** Group members that the broker runs on behalf of HTTP clients. Owned by the HTTP event loop. */
@NullMarked
package io.millrace.server.http.member;

import org.jspecify.annotations.NullMarked;
