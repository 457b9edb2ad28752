/** The JSON and the queries that requests carry, and the complaints about input that is not what a route takes. */
@NullMarked
package io.millrace.server.http.json;

import org.jspecify.annotations.NullMarked;
