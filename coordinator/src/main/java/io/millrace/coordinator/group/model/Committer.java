package io.millrace.coordinator.group.model;

import org.jspecify.annotations.Nullable;

/**
 * Who a commit says it is from.
 *
 * @param epoch a classic generation or a KIP-848 member epoch; negative from a client that is not a member
 * @param version of OffsetCommit, or of TxnOffsetCommit in a transaction
 */
public record Committer(String memberId, @Nullable String instanceId, int epoch, Mode mode, int version) {
    public enum Mode {
        DIRECT,
        TRANSACTIONAL
    }

    public boolean isAnonymous() {
        return epoch < 0 && memberId.isEmpty() && instanceId == null;
    }

    public boolean isTransactional() {
        return mode == Mode.TRANSACTIONAL;
    }

    /** Whether the client understands GROUP_ID_NOT_FOUND and STALE_MEMBER_EPOCH, which came with KIP-848. */
    public boolean knowsMemberEpochs() {
        return version >= (isTransactional() ? 6 : 9);
    }
}
