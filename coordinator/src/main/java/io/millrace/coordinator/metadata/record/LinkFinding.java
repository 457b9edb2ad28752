package io.millrace.coordinator.metadata.record;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * Something that a link's operator should know.
 *
 * @param isProblem whether the copy is incomplete because of it; otherwise it is a note
 * @param topic the topic that it concerns, or empty
 * @param group the group that it concerns, or empty
 */
public record LinkFinding(boolean isProblem, String topic, String group, String message) {
    private static final int MAX_MESSAGE_CHARS = 1000;
    private static final int MAX_SHOWN = 50;

    public LinkFinding {
        message = message.substring(0, Math.min(message.length(), MAX_MESSAGE_CHARS));
    }

    public static LinkFinding problem(String message) {
        return problem("", message);
    }

    public static LinkFinding problem(String topic, String message) {
        return new LinkFinding(/* isProblem= */ true, topic, "", message);
    }

    public static LinkFinding note(String message) {
        return note("", message);
    }

    public static LinkFinding note(String topic, String message) {
        return new LinkFinding(/* isProblem= */ false, topic, "", message);
    }

    public LinkFinding ofGroup(String groupId) {
        return new LinkFinding(isProblem, topic, groupId, message);
    }

    public static boolean hasProblem(List<LinkFinding> findings) {
        return findings.stream().anyMatch(LinkFinding::isProblem);
    }

    /** Problems first, and a last one that says how many are left out. */
    public static List<LinkFinding> shortened(Stream<LinkFinding> findings) {
        List<LinkFinding> all = findings.distinct()
                .sorted(Comparator.comparing(finding -> !finding.isProblem()))
                .toList();
        if (all.size() <= MAX_SHOWN) return all;
        LinkFinding more = note((all.size() - MAX_SHOWN) + " more are not shown.");
        return Stream.concat(all.stream().limit(MAX_SHOWN), Stream.of(more)).toList();
    }

    public static ValueWriter writeAll(ValueWriter out, List<LinkFinding> findings) {
        return out.list(
                findings,
                (same, each) -> out.flag(each.isProblem)
                        .text(each.topic)
                        .text(each.group)
                        .text(each.message));
    }

    public static List<LinkFinding> readAll(ValueReader in) {
        return in.list(same -> new LinkFinding(in.flag(), in.text(), in.text(), in.text()));
    }
}
