package io.millrace.coordinator.group.consumer;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.coordinator.metadata.Image;
import io.millrace.coordinator.metadata.Topic;
import java.util.List;
import java.util.Optional;

/** Subscriptions by pattern, in RE2's syntax, which matches in linear time whatever a client sends. */
final class TopicRegex {
    private static final int MAX_LENGTH = 4_096;
    private static final long MAX_EXPANDED_LENGTH = 200_000;

    /** A counted repeat. Only one that follows a group or a quotation can have another inside it. */
    private static final Pattern REPEAT = Pattern.compile("([)E]?)\\{(\\d{1,4})(?:,(\\d{0,4}))?\\}");

    private TopicRegex() {}

    /** Why the pattern cannot be used, if it cannot. */
    static Optional<String> fault(String regex) {
        if (regex.length() > MAX_LENGTH || expandedLength(regex) > MAX_EXPANDED_LENGTH) {
            return Optional.of("it is too large. Keep it under " + MAX_LENGTH + " characters, and nest fewer {n} repeats");
        }
        try {
            Pattern.compile(regex);
            return Optional.empty();
        } catch (PatternSyntaxException invalid) {
            return Optional.of(invalid.getDescription());
        }
    }

    /** An upper bound. Compiling writes counted repeats out, so a short pattern could fill the heap. */
    private static double expandedLength(String regex) {
        double nested = 1;
        int innermost = 1;
        for (Matcher repeat = REPEAT.matcher(regex); repeat.find(); ) {
            String upper = repeat.group(3);
            int times = Math.max(1, Integer.parseInt(upper == null || upper.isEmpty() ? repeat.group(2) : upper));
            if (repeat.group(1).isEmpty()) {
                innermost = Math.max(innermost, times);
            } else {
                nested *= times;
            }
        }
        return regex.length() * nested * innermost;
    }

    /** The topics whose whole name matches. */
    static List<Topic> matches(String regex, Image image) {
        Pattern pattern = Pattern.compile(regex);
        return image.topics().stream().filter(topic -> pattern.matches(topic.name())).toList();
    }
}
