package io.millrace.coordinator.group.record;

import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a member of a KIP-848 group has said about itself.
 *
 * @param topics sorted and distinct
 * @param regex empty for none
 * @param classic present if the member still speaks the classic protocol
 */
public record MemberProfile(
        @Nullable String instanceId,
        @Nullable String rackId,
        String clientId,
        String clientHost,
        List<String> topics,
        String regex,
        int rebalanceTimeoutMs,
        @Nullable String assignor,
        @Nullable Classic classic) {

    public static final MemberProfile BLANK = new MemberProfile(null, null, "", "", List.of(), "", -1, null, null);

    public record Classic(int sessionTimeoutMs, List<Protocol> protocols) {}

    public MemberProfile {
        topics = topics.stream().sorted().distinct().toList();
    }

    /** Whether an assignment made for one suits the other. */
    public boolean asksTheSameAs(MemberProfile other) {
        return topics.equals(other.topics) && regex.equals(other.regex) && Objects.equals(assignor, other.assignor);
    }

    /** What counts against the group's limit on metadata. */
    public long sizeBytes() {
        long names = topics.stream().mapToLong(topic -> topic.length() + 1L).sum() + regex.length();
        return classic == null ? names : names + Protocol.sizeBytes(classic.protocols());
    }
}
