/** Who may log in: the SASL mechanisms put together for each listener, and this broker's own login to the others. */
@NullMarked
package io.millrace.server.sasl;

import org.jspecify.annotations.NullMarked;
