package io.millrace.coordinator.group;

import static io.millrace.coordinator.group.Scenario.GROUP;
import static io.millrace.coordinator.group.Scenario.OUTSIDER;
import static org.apache.kafka.common.protocol.Errors.NONE;
import static org.apache.kafka.common.protocol.Errors.POLICY_VIOLATION;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.group.model.GroupSettings;
import io.millrace.coordinator.group.model.StreamsSettings;
import io.millrace.coordinator.group.record.MemberProtocol;
import io.millrace.coordinator.group.record.OpaqueBytes;
import io.millrace.coordinator.group.share.Delivery;
import io.millrace.coordinator.group.share.OffsetRanges;
import io.millrace.coordinator.group.share.RecordState;
import io.millrace.coordinator.group.share.ShareState;
import io.millrace.coordinator.group.share.ShareStateCall;
import io.millrace.coordinator.metadata.record.FeatureLevels;
import io.millrace.coordinator.metadata.record.TopicIdPartition;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class GroupMemoryTest {
    private static final GroupSettings DEFAULTS = Scenario.SETTINGS;

    private final Scenario group = new Scenario(new GroupSettings(
            10,
            DEFAULTS.maxMetadataBytes(),
            20_000,
            DEFAULTS.classic(),
            DEFAULTS.consumer(),
            DEFAULTS.share(),
            StreamsSettings.defaults(),
            DEFAULTS.offsets()));

    @Test
    void whenFullOffsetsStillMoveButNoNewOneIsTaken() {
        int taken = fillWithOffsets();
        assertThat(taken).isBetween(50, 99);
        assertThat(group.commit(OUTSIDER, "wide", 0, 2)).isEqualTo(NONE);
        assertThat(group.commit(OUTSIDER, "wide", taken, 1)).isEqualTo(POLICY_VIOLATION);

        group.failOver();
        assertThat(group.commit(OUTSIDER, "wide", taken, 1)).isEqualTo(POLICY_VIOLATION);
        assertThat(group.answer(group.coordinator.delete(GROUP))).isEqualTo(NONE);
        assertThat(commitUntilRefused()).isEqualTo(taken);
    }

    @Test
    void whenFullAShareGroupsChangeIsStoredAndItsLeaderIsTold() {
        group.change(update -> update.raiseFeatures(FeatureLevels.SUPPORTED));
        var key = new TopicIdPartition(group.topic(Scenario.ORDERS).id(), 0);
        Function<ShareStateCall, ShareStateCall.Result> serve =
                call -> group.answer(new ShareCoordinator(group.coordinator).serve(GROUP, List.of(call)))
                        .get(0);
        var open = new ShareStateCall.Open(key, 0, ShareState.EARLIEST);
        ShareStateCall.Result opened = serve.apply(open);
        var scattered = LongStream.range(0, 200)
                .mapToObj(n -> new OffsetRanges.Range<>(2 * n, 2 * n, new Delivery(RecordState.AVAILABLE, 1)))
                .toList();
        var change = new ShareState(opened.state().stateEpoch(), 1, 0, 400, 0, 0, false, scattered);

        assertThat(opened.isFull()).isFalse();
        assertThat(serve.apply(new ShareStateCall.Write(key, change)))
                .isEqualTo(new ShareStateCall.Result(NONE, null, true));
        assertThat(serve.apply(open).isFull()).isTrue();
    }

    @Test
    void whenFullNoMemberJoinsUnderEitherProtocol() {
        fillWithOffsets();
        assertThat(new ClassicClient(group, "a").joinError()).isEqualTo(POLICY_VIOLATION);
        assertThat(new ConsumerClient(group, "b").beat()).isEqualTo(POLICY_VIOLATION);
    }

    @Test
    void aSubscriptionOrAnAssignmentThatDoesNotFitIsRefused() {
        var a = new ClassicClient(group, "a");
        var b = new ClassicClient(group, "b");
        assertThat(group.answer(a.join()).errorCode()).isZero();
        b.protocols = List.of(new MemberProtocol("default", new OpaqueBytes(new byte[20_000])));
        assertThat(b.joinError()).isEqualTo(POLICY_VIOLATION);
        assertThat(group.answer(a.sync(Map.of(a.id, new byte[20_000]))).errorCode())
                .isEqualTo(POLICY_VIOLATION.code());
    }

    @Test
    void membersThatTimeOutGiveTheirMemoryBack() {
        int taken = fillWithOffsets();
        group.answer(group.coordinator.delete(GROUP));
        assertThat(IntStream.range(0, 40).mapToObj(n -> new ConsumerClient(group, "member-" + n).beat()))
                .startsWith(NONE)
                .endsWith(POLICY_VIOLATION);
        group.advanceSeconds(60);
        assertThat(commitUntilRefused()).isEqualTo(taken);
    }

    private int fillWithOffsets() {
        group.createTopic("wide", 100);
        return commitUntilRefused();
    }

    private int commitUntilRefused() {
        return (int) IntStream.range(0, 100)
                .takeWhile(partition -> group.commit(OUTSIDER, "wide", partition, 1) == NONE)
                .count();
    }
}
