package io.millrace.coordinator.group.model;

import java.util.function.BooleanSupplier;
import org.apache.kafka.common.protocol.Errors;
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

    /** Whether a group with member epochs takes the commit from a client that is not a member. */
    public boolean needsNoMembership(boolean groupIsEmpty) {
        return (epoch < 0 && groupIsEmpty) || (isTransactional() && isAnonymous());
    }

    /** An epoch can rise while a commit is in flight. That is harmless if the member has owned the partitions throughout. */
    public boolean isCurrent(int memberEpoch, BooleanSupplier heldThroughout) {
        return epoch == memberEpoch || (epoch < memberEpoch && heldThroughout.getAsBoolean());
    }

    /** The answer for a member that has a member epoch rather than a generation. */
    public Errors checkEpoch(int memberEpoch, BooleanSupplier heldThroughout) {
        if (!isTransactional() && !knowsMemberEpochs()) return Errors.UNSUPPORTED_VERSION;
        if (isCurrent(memberEpoch, heldThroughout)) return Errors.NONE;
        return knowsMemberEpochs() ? Errors.STALE_MEMBER_EPOCH : Errors.ILLEGAL_GENERATION;
    }
}
