/** What a SASL mechanism has to offer a listener or a dialer, and the dialer that logs in. */
@NullMarked
package io.millrace.wire.sasl;

import org.jspecify.annotations.NullMarked;
