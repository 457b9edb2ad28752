package io.millrace.coordinator.acl;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.pcollections.HashTreePSet;
import org.pcollections.PSet;
import org.pcollections.TreePMap;

/**
 * All ACLs, immutable, and sharing all that did not change with the set before. They are filed by pattern and then by
 * principal, so a check reads only those that are about its resource and its user, and adding or removing one takes a few
 * steps down balanced trees.
 */
public final class Acls {
    public static final Acls NONE = new Acls(0, TreePMap.empty(), TreePMap.empty());

    /** The patterns of one type and kind lie together, in order of name. */
    private static final Comparator<ResourcePattern> ORDER = Comparator.comparing(ResourcePattern::type)
            .thenComparing(ResourcePattern::prefixed)
            .thenComparing(ResourcePattern::name);

    private record Key(ResourcePattern pattern) implements Comparable<Key> {
        @Override
        public int compareTo(Key other) {
            return ORDER.compare(pattern, other.pattern);
        }
    }

    private final int size;
    private final TreePMap<Key, TreePMap<String, PSet<Acl>>> byPattern;
    private final TreePMap<String, PSet<Acl>> byPrincipal;

    private Acls(
            int size, TreePMap<Key, TreePMap<String, PSet<Acl>>> byPattern, TreePMap<String, PSet<Acl>> byPrincipal) {
        this.size = size;
        this.byPattern = byPattern;
        this.byPrincipal = byPrincipal;
    }

    public int size() {
        return size;
    }

    public boolean contains(Acl acl) {
        return of(acl.principal(), byPrincipal).contains(acl);
    }

    /** Those of one pattern come together. */
    public Stream<Acl> stream() {
        return byPattern.values().stream()
                .flatMap(rules -> rules.values().stream())
                .flatMap(Set::stream);
    }

    public Acls plus(Acl acl) {
        return contains(acl) ? this : edited(size + 1, acl, acls -> acls.plus(acl));
    }

    public Acls minus(Acl acl) {
        return contains(acl) ? edited(size - 1, acl, acls -> acls.minus(acl)) : this;
    }

    /**
     * The operations that are allowed and not denied.
     *
     * @param ifUnprotected the answer if no ACL, for any user, covers the resource
     */
    public int operations(Subject subject, ResourceType type, String name, int ifUnprotected) {
        return operations(subject, covering(new ResourcePattern(type, name, false)), ifUnprotected);
    }

    /** Whether the operation is allowed on some resource of the type, existing or not. Reads the user's own ACLs only. */
    public boolean allowsAny(Subject subject, ResourceType type, Operation operation, int ifUnprotected) {
        Stream<ResourcePattern> candidates = subject.principals().stream()
                .flatMap(principal -> of(principal, byPrincipal).stream())
                .filter(acl -> acl.allows() && acl.pattern().type() == type)
                .map(Acl::pattern);
        // The empty prefix stands for a name that only the wildcard covers.
        return Stream.concat(Stream.of(new ResourcePattern(type, "", true)), candidates)
                .anyMatch(pattern -> operation.isIn(operations(subject, covering(pattern), ifUnprotected)));
    }

    private static int operations(Subject subject, List<TreePMap<String, PSet<Acl>>> covering, int ifUnprotected) {
        if (covering.isEmpty()) return ifUnprotected;
        int allowed = 0;
        int denied = 0;
        for (var rules : covering) {
            for (String principal : subject.principals()) {
                for (Acl acl : of(principal, rules)) {
                    if (!acl.appliesFrom(subject.address())) continue;
                    if (acl.allows()) allowed |= acl.operation().allowed();
                    else denied |= acl.operation().denied();
                }
            }
        }
        return allowed & ~denied;
    }

    /** The rules of each pattern that covers all that this one does. */
    private List<TreePMap<String, PSet<Acl>>> covering(ResourcePattern asked) {
        List<TreePMap<String, PSet<Acl>>> found = new ArrayList<>();
        var everything = byPattern.get(new Key(new ResourcePattern(asked.type(), ResourcePattern.WILDCARD, false)));
        if (everything != null) found.add(everything);
        var exact = asked.prefixed() ? null : byPattern.get(new Key(asked));
        if (exact != null) found.add(exact);
        // The nearest prefix at or before a name either covers it, or shows how much of it a covering one can share.
        for (String rest = asked.name(); !rest.isEmpty(); ) {
            var nearest = byPattern.floorEntry(new Key(new ResourcePattern(asked.type(), rest, true)));
            if (nearest == null) break;
            ResourcePattern pattern = nearest.getKey().pattern();
            if (pattern.type() != asked.type() || !pattern.prefixed()) break;
            if (pattern.covers(rest)) {
                found.add(nearest.getValue());
                rest = rest.substring(0, pattern.name().length() - 1);
            } else {
                rest = rest.substring(0, sharedLength(rest, pattern.name()));
            }
        }
        return found;
    }

    private static int sharedLength(String one, String other) {
        int most = Math.min(one.length(), other.length());
        int length = 0;
        while (length < most && one.charAt(length) == other.charAt(length)) length++;
        return length;
    }

    private Acls edited(int newSize, Acl acl, UnaryOperator<PSet<Acl>> edit) {
        var key = new Key(acl.pattern());
        var rules = edited(byPattern.getOrDefault(key, TreePMap.empty()), acl.principal(), edit);
        return new Acls(
                newSize,
                rules.isEmpty() ? byPattern.minus(key) : byPattern.plus(key, rules),
                edited(byPrincipal, acl.principal(), edit));
    }

    private static TreePMap<String, PSet<Acl>> edited(
            TreePMap<String, PSet<Acl>> rules, String principal, UnaryOperator<PSet<Acl>> edit) {
        PSet<Acl> acls = edit.apply(of(principal, rules));
        return acls.isEmpty() ? rules.minus(principal) : rules.plus(principal, acls);
    }

    private static PSet<Acl> of(String principal, TreePMap<String, PSet<Acl>> rules) {
        return rules.getOrDefault(principal, HashTreePSet.empty());
    }
}
