/** The routes of the HTTP API: what each takes, and what it answers. */
@NullMarked
package io.millrace.server.http.api;

import org.jspecify.annotations.NullMarked;
