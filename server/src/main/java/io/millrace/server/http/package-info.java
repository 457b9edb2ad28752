/** The HTTP port: connections, limits, the guard against other sites, and the route table. */
@NullMarked
package io.millrace.server.http;

import org.jspecify.annotations.NullMarked;
