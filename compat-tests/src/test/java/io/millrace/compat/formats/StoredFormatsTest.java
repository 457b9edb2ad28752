package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.kafka.common.Node;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every release opens what every earlier one wrote. A fixture is never changed or removed. */
@CompatTest
@Slow
@MillraceOnly("These are Millrace's files")
class StoredFormatsTest {
    @ParameterizedTest
    @CsvSource({"first-single, 1", "first-cluster, 2", "third-single, 1", "third-cluster, 2", "sixth-cluster, 2"})
    void everythingIsFound(String name, int brokers) throws IOException {
        try (var cluster = Content.plan(brokers).create()) {
            new Fixture(name).load(cluster);
            cluster.start();

            new Content(cluster).check();
        }
    }

    @Test
    void aSyncJournalIsReplayed() throws IOException {
        try (var cluster = Content.plan(1).create()) {
            new Fixture("third-killed").load(cluster);
            cluster.start();

            new Content(cluster).check();
            Clients clients = cluster.clients();
            assertThat(clients.readValues(
                            new Topic("journaled", clients.describe("journaled").topicId(), 1)))
                    .containsExactly("first", "second", "third");
        }
    }

    @Test
    void aPromotedLinkKeepsItsRecordsAndOffsets() throws IOException {
        try (var cluster = Content.plan(1).create()) {
            new Fixture("fourth-linked").load(cluster);
            cluster.start();
            new PromotedLink(cluster).check();
        }
    }

    @Test
    void aStreamsGroupKeepsItsTopologyMembersAndTasks() throws IOException {
        try (var cluster = Content.plan(1).create()) {
            new Fixture("fifth-streams").load(cluster);
            cluster.start();
            new StoredStreamsGroup(cluster).check();
        }
    }

    @Test
    void aQueueKeepsItsMemberAndTheStateOfEachJob() throws IOException {
        try (var cluster = Content.plan(1).create()) {
            new Fixture("sixth-queue").load(cluster);
            cluster.start();
            new StoredQueue(cluster).check();
        }
    }

    @Test
    void aClusterWithRulesFinishesTheMoveThatWasUnderWay() throws IOException {
        try (var cluster = Content.plan(2).create()) {
            new Fixture("second-cluster").load(cluster);
            cluster.start();

            new Content(cluster).check();
            new Rules(cluster.clients().admin()).check();
            Clients clients = cluster.clients();
            eventually()
                    .untilAsserted(() -> assertThat(clients.describe("moving")
                                    .partitions()
                                    .get(0)
                                    .replicas())
                            .extracting(Node::id)
                            .containsExactly(2));
            assertThat(clients.readValues(
                            new Topic("moving", clients.describe("moving").topicId(), 1)))
                    .hasSize(3);
        }
    }

    @Test
    void aBackupBringsEverythingBackWhenTheJournalAndItsCopyAreLost() throws IOException {
        try (var cluster = Content.plan(1).create()) {
            new Fixture("second-single").load(cluster);
            Path data = cluster.broker(1).dataDir();
            Scratch.empty(data.resolve("metadata"));
            Files.delete(data.resolve("metadata-copy"));

            cluster.broker(1)
                    .metadata("restore", "--from", data.resolve("backup"))
                    .awaitSuccess();
            cluster.start();

            new Content(cluster).check();
            new Rules(cluster.clients().admin()).check();
        }
    }

    @Test
    @LongRun
    void disksThatHaveNoCopyOfTheMetadataStillGiveBackTheirRecords() throws IOException {
        try (var cluster = Content.plan(2).create()) {
            new Fixture("first-cluster").loadDisks(cluster);
            Path surveys = Scratch.directory("surveys");
            for (Broker broker : cluster.brokers())
                broker.metadata("survey", "--to", surveys.resolve("" + broker.id()))
                        .awaitSuccess();

            String notes = cluster.broker(1)
                    .metadata("recover", "--accept-stale", "--surveys", surveys.resolve("1"), surveys.resolve("2"))
                    .awaitSuccess();
            cluster.start();

            assertThat(notes).contains("prices: keeps every record", "users, ACLs and quotas are lost");
            new Content(cluster).checkRecordsAndOffsets();
        }
    }

    @Test
    void aTieredTopicReadsBackFromItsBucket() throws IOException {
        try (var tiered = TieredTopic.plan()) {
            var fixture = new Fixture("fifth-tiered");
            fixture.load(tiered.cluster());
            fixture.loadBucket(tiered.bucket());
            tiered.cluster().start();
            tiered.check();
        }
    }
}
