package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Requests;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.OffsetCommitResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** What one broker still knows after {@code kill -9}. The broker is killed once, between the set-up and the tests. */
@CompatTest
@Slow
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RestartTest {
    private final String group = uniqueName("group");

    @AutoClose
    private Cluster cluster;

    @AutoClose
    private RawPartition partition;

    private Topic topic;
    private long producer;
    private List<MemoryRecords> batches;
    private int firstEpoch;
    private HeartbeatRequestData heartbeat;

    @BeforeAll
    void writeThenKillAndRestart() {
        cluster = Cluster.ofSize(1).start();
        Broker broker = cluster.broker(1);
        topic = cluster.clients().createTopic(1, Map.of());
        try (var before = new RawPartition(broker, topic);
                var member = new RawMember(broker, group)) {
            producer = before.newProducerId();
            batches = IntStream.range(0, 5)
                    .mapToObj(n -> Batches.idempotent(producer, 0, n, "record " + n))
                    .toList();
            batches.forEach(before::append);
            firstEpoch = before.leaderEpoch();
            member.join();
            member.sync(Map.of());
            member.client().call(member.commitRequest(topic, 4, 3), 9, OffsetCommitResponseData.class);
            heartbeat = member.heartbeatRequest();
        }
        broker.kill();
        broker.start();
        partition = new RawPartition(broker, topic).awaitLeading();
        eventually().until(() -> offsets(9).groups().get(0).errorCode() == Errors.NONE.code());
    }

    @Test
    void theRecordsAreThere() {
        assertThat(partition.values()).containsExactly("record 0", "record 1", "record 2", "record 3", "record 4");
    }

    @Test
    void theLastBatchSentAgainIsStillADuplicate() {
        assertThat(partition.append(batches.get(4))).isEqualTo(4);
        assertThat(partition.endOffset()).isEqualTo(5);
    }

    @Test
    @MillraceOnly("Kafka's producer snapshots keep only the last batch")
    void allFiveBatchesSentAgainAreStillDuplicates() {
        assertThat(batches.stream().map(partition::append)).containsExactly(0L, 1L, 2L, 3L, 4L);
    }

    @Test
    void noProducerIdIsGivenOutTwice() {
        assertThat(partition.newProducerId()).isGreaterThan(producer);
    }

    @Test
    void theLeaderHasANewEpochAndKnowsWhereTheOldOneEnded() {
        assertThat(partition.leaderEpoch()).isGreaterThan(firstEpoch);
        assertThat(partition.endOfEpoch(firstEpoch).leaderEpoch()).isEqualTo(firstEpoch);
        assertThat(partition.endOfEpoch(firstEpoch).endOffset()).isEqualTo(5);
    }

    @Test
    void aFetchIsFencedByTheEpochItNames() {
        int epoch = partition.leaderEpoch();

        assertThat(Stream.of(epoch - 1, epoch, epoch + 1, -1).map(this::fetchUnder))
                .containsExactly(Errors.FENCED_LEADER_EPOCH, Errors.NONE, Errors.UNKNOWN_LEADER_EPOCH, Errors.NONE);
    }

    @Test
    void aCommitKeepsItsLeaderEpochOnEveryPath() {
        for (int version = 5; version <= 7; version++) {
            var committed = offsets(version).topics().get(0).partitions().get(0);
            assertThat(List.of(committed.committedOffset(), (long) committed.committedLeaderEpoch()))
                    .containsExactly(4L, 3L);
        }
        for (int version = 8; version <= 10; version++) {
            var committed = offsets(version)
                    .groups()
                    .get(0)
                    .topics()
                    .get(0)
                    .partitions()
                    .get(0);
            assertThat(List.of(committed.committedOffset(), (long) committed.committedLeaderEpoch()))
                    .containsExactly(4L, 3L);
        }
        var all = get(cluster.clients().admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
        assertThat(all).containsOnly(entry(topic.partition(0), new OffsetAndMetadata(4, Optional.of(3), "")));
    }

    @Test
    void aGroupMemberCarriesOnWithoutRejoining() {
        var reply = partition.client().call(heartbeat, 4, HeartbeatResponseData.class);

        assertThat(Errors.forCode(reply.errorCode())).isEqualTo(Errors.NONE);
    }

    private Errors fetchUnder(int epoch) {
        return Errors.forCode(partition
                .fetch(Requests.fetch(topic, Requests.from(0, 0).setCurrentLeaderEpoch(epoch)))
                .errorCode());
    }

    private OffsetFetchResponseData offsets(int version) {
        return partition
                .client()
                .call(RawMember.offsetFetchRequest(group, topic, version), version, OffsetFetchResponseData.class);
    }
}
