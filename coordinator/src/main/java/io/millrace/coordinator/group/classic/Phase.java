package io.millrace.coordinator.group.classic;

/** Where a classic group is in its cycle. */
enum Phase {
    EMPTY("Empty"),
    /** Waiting for every member to send JoinGroup. */
    JOINING("PreparingRebalance"),
    /** Waiting for the leader's assignment. */
    SYNCING("CompletingRebalance"),
    STABLE("Stable");

    final String shownAs;

    Phase(String shownAs) {
        this.shownAs = shownAs;
    }
}
