/** The APIs of producer ids and transactions. */
@NullMarked
package io.millrace.server.api.transaction;

import org.jspecify.annotations.NullMarked;
