package io.millrace.server.simulation;

import com.google.errorprone.annotations.FormatMethod;

/** The cluster broke a promise. */
final class Violation extends AssertionError {
    @FormatMethod
    Violation(String format, Object... arguments) {
        super(format.formatted(arguments));
    }
}
