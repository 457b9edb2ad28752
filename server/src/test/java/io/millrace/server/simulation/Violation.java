package io.millrace.server.simulation;

/** The cluster broke a promise. */
final class Violation extends AssertionError {
    Violation(String format, Object... arguments) {
        super(format.formatted(arguments));
    }
}
