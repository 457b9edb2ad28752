/** Fetch, for consumers and followers: sessions, long polling, and reading without copying. */
@NullMarked
package io.millrace.server.api.fetch;

import org.jspecify.annotations.NullMarked;
