package io.millrace.compat.formats;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.CompatTest;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Writes the fixtures named by {@code -Dmillrace.fixture}, with this build or the script in {@code -Dmillrace.release}. */
@CompatTest
@EnabledIfSystemProperty(
        named = "millrace.fixture",
        matches = ".+",
        disabledReason = "It adds files to the source tree")
class FixtureWriterTest {
    @ParameterizedTest
    @CsvSource({"single, 1", "cluster, 2"})
    void aNewFixtureHoldsEverything(String kind, int brokers) throws IOException {
        var fixture = new Fixture(System.getProperty("millrace.fixture") + "-" + kind);
        Path script = Path.of(
                System.getProperty("millrace.release", Checkout.millrace().toString()));
        try (var cluster =
                Content.plan(brokers).configure(broker -> broker.runOn(script)).start()) {
            new Content(cluster).write();
            cluster.brokers().forEach(Broker::stop);
            fixture.save(cluster);

            cluster.start();
            new Content(cluster).check();
        }
    }
}
