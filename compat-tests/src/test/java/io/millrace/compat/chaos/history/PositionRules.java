package io.millrace.compat.chaos.history;

import static io.millrace.compat.chaos.history.Anomaly.Kind.POSITION_WENT_BACK;
import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import io.millrace.compat.chaos.history.Event.Commit;
import io.millrace.compat.chaos.history.Event.Outcome;
import io.millrace.compat.chaos.history.Event.Position;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * A fetched position is that of a commit which no acknowledged one had replaced by then. A commit with an unknown outcome
 * may land at any later time, as when a split held it up, so it is never known to be replaced.
 */
record PositionRules(Facts facts, Consumer<Anomaly> report) {
    void check() {
        Map<List<String>, List<Commit>> commits = facts.all(Commit.class)
                .filter(commit -> commit.outcome() != Outcome.FAILED)
                .collect(groupingBy(commit -> List.of(commit.group(), commit.partition())));
        facts.all(Position.class)
                .forEach(fetched ->
                        check(fetched, commits.getOrDefault(List.of(fetched.group(), fetched.partition()), List.of())));
    }

    private void check(Position fetched, List<Commit> commits) {
        Optional<Commit> latest = commits.stream()
                .filter(commit -> commit.outcome() == Outcome.ACKNOWLEDGED && commit.atMs() < fetched.fromMs())
                .max(comparingLong(Commit::fromMs));
        long replacedBeforeMs = latest.map(Commit::fromMs).orElse(Long.MIN_VALUE);
        boolean explained = (fetched.position() < 0 && latest.isEmpty())
                || commits.stream()
                        .filter(commit -> commit.position() == fetched.position() && commit.fromMs() <= fetched.atMs())
                        .anyMatch(commit -> commit.outcome() == Outcome.UNKNOWN || commit.atMs() >= replacedBeforeMs);
        if (explained) return;
        String summary = "%s is at %d in %s, which no standing commit explains"
                .formatted(fetched.group(), fetched.position(), fetched.partition());
        report.accept(latest.map(commit -> Anomaly.of(POSITION_WENT_BACK, summary, commit, fetched))
                .orElse(Anomaly.of(POSITION_WENT_BACK, summary, fetched)));
    }
}
