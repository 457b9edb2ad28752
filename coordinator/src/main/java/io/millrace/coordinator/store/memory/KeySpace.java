package io.millrace.coordinator.store.memory;

import io.millrace.coordinator.store.Change;
import io.millrace.coordinator.store.Entry;
import io.millrace.coordinator.store.Transaction;
import io.millrace.coordinator.store.Transaction.Guard;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SortedMap;
import java.util.function.LongPredicate;
import org.pcollections.TreePMap;

/** A store's content at one revision. It is immutable, so a change that cannot be made durable is simply dropped. */
public final class KeySpace {
    private final long revision;
    private final TreePMap<String, Entry> entries;

    private KeySpace(long revision, TreePMap<String, Entry> entries) {
        this.revision = revision;
        this.entries = entries;
    }

    public static KeySpace empty(long revision) {
        return new KeySpace(revision, TreePMap.empty());
    }

    public static KeySpace of(long revision, SortedMap<String, Entry> entries) {
        return new KeySpace(revision, TreePMap.fromSortedMap(entries));
    }

    public long revision() {
        return revision;
    }

    public KeySpace at(long otherRevision) {
        return new KeySpace(otherRevision, entries);
    }

    /** In key order. */
    public List<Entry> entries() {
        return List.copyOf(entries.values());
    }

    public boolean satisfies(List<Guard> guards) {
        for (Guard guard : guards) {
            Entry entry = entries.get(guard.key());
            if (guard.revision() != (entry == null ? Guard.ABSENT : entry.revision())) return false;
        }
        return true;
    }

    /**
     * What {@code writes} would change at the next revision.
     *
     * @throws IllegalStateException if one is a put under a lease that is not live
     */
    public List<Change> changesFor(List<Transaction.Write> writes, LongPredicate isLive) {
        // A set, because deletions may overlap.
        var changes = new LinkedHashSet<Change>();
        for (Transaction.Write write : writes) {
            if (write instanceof Transaction.Put put) {
                if (put.leaseId() != Entry.NO_LEASE && !isLive.test(put.leaseId())) {
                    throw new IllegalStateException("The lease for " + put.key() + " is gone");
                }
                changes.add(new Entry(put.key(), put.value().slice(), revision + 1, put.leaseId()));
            } else if (write instanceof Transaction.Delete delete) {
                if (entries.containsKey(delete.key())) changes.add(new Change.Removal(delete.key()));
            } else {
                String prefix = ((Transaction.DeletePrefix) write).prefix();
                String key = entries.ceilingKey(prefix);
                for (; key != null && key.startsWith(prefix); key = entries.higherKey(key)) {
                    changes.add(new Change.Removal(key));
                }
            }
        }
        return List.copyOf(changes);
    }

    /** What the end of a lease would change. */
    public List<Change> changesForEndOf(long leaseId) {
        if (leaseId == Entry.NO_LEASE) return List.of();
        var changes = new ArrayList<Change>();
        for (Entry entry : entries.values()) {
            if (entry.leaseId() == leaseId) changes.add(new Change.Removal(entry.key()));
        }
        return List.copyOf(changes);
    }

    /** As in etcd, changing nothing takes no revision. */
    public KeySpace with(List<Change> changes) {
        if (changes.isEmpty()) return this;
        TreePMap<String, Entry> next = entries;
        for (Change change : changes) {
            next = change instanceof Entry entry ? next.plus(entry.key(), entry) : next.minus(change.key());
        }
        return new KeySpace(revision + 1, next);
    }
}
