package io.millrace.log.remote;

import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Names the objects of one attempt to change a partition's manifest, and orders the attempts. No name is used twice.
 *
 * <p>An attempt starts from the committed manifest, and has a higher stamp than that and than its leader's earlier attempts.
 * So an object with a lower stamp than the committed manifest, which that manifest does not list, is never needed again.
 * And the manifest with the highest stamp is the committed one, or else one that could have followed it.
 */
public record Stamp(int leaderEpoch, long sequence, long nonce) implements Comparable<Stamp> {
    private static final Pattern TEXT = Pattern.compile("(\\d{10})-(\\d{12})-([0-9a-f]{16})");
    private static final Comparator<Stamp> ORDER = Comparator.comparingInt(Stamp::leaderEpoch)
            .thenComparingLong(Stamp::sequence)
            .thenComparingLong(Stamp::nonce);

    /** The stamp in an object's name, if it has one. */
    public static Optional<Stamp> in(String name) {
        Matcher found = TEXT.matcher(name);
        if (!found.find() || Long.parseLong(found.group(1)) > Integer.MAX_VALUE) return Optional.empty();
        return Optional.of(new Stamp(
                Integer.parseInt(found.group(1)),
                Long.parseLong(found.group(2)),
                Long.parseUnsignedLong(found.group(3), 16)));
    }

    @Override
    public int compareTo(Stamp other) {
        return ORDER.compare(this, other);
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%010d-%012d-%016x", leaderEpoch, sequence, nonce);
    }
}
