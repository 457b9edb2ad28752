/** The web console: static files that run in the browser, on the JSON routes. */
@NullMarked
package io.millrace.server.http.console;

import org.jspecify.annotations.NullMarked;
