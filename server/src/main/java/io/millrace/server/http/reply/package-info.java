/** What a route answers with: a response, the JSON in it, or a refusal. */
@NullMarked
package io.millrace.server.http.reply;

import org.jspecify.annotations.NullMarked;
