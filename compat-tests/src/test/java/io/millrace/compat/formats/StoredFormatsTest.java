package io.millrace.compat.formats;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Slow;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every release opens what every earlier one wrote. A fixture is never changed or removed. */
@CompatTest
@Slow
@MillraceOnly("These are Millrace's files")
class StoredFormatsTest {
    @ParameterizedTest
    @CsvSource({"first-single, 1", "first-cluster, 2"})
    void everythingIsFound(String name, int brokers) throws IOException {
        try (var cluster = Content.plan(brokers).create()) {
            new Fixture(name).load(cluster);
            cluster.start();

            new Content(cluster).check();
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "millrace.long", matches = "true", disabledReason = "A long campaign")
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
}
