package io.millrace.server.cli.remote;

import io.millrace.server.common.Timestamps;
import org.jspecify.annotations.Nullable;

/** Checks the options that take a time. A bare number is refused, since it could be meant as an offset. */
final class Times {
    private Times() {}

    /** Returns {@code text} if it is a time, or matches the pattern of what else the option takes. */
    static String requireOneOr(String text, String option, String others) {
        return text.matches(others) ? text : require(text, option, "earliest, latest, or ");
    }

    /** For an option that takes only a time, and may be left out. */
    static @Nullable String optional(@Nullable String text, String option) {
        return text == null ? null : require(text, option, "");
    }

    /** @param others what else the option takes, as the refusal is to list it */
    static String require(String text, String option, String others) {
        return Timestamps.parse(text)
                .orElseThrow(() -> new CommandFailure(option + " does not take '" + text + "'. Give " + others
                        + "a time with its zone such as 2030-01-31T12:00:00Z."))
                .toString();
    }
}
