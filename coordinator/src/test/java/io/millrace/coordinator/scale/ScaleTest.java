package io.millrace.coordinator.scale;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A small {@code bin/scale}, judged by its counts. A rack's failure takes the controller more than one round. */
class ScaleTest {
    private static final int BROKERS = 60;
    private static final int PARTITIONS = 12_000;
    private static final int HELD = PARTITIONS * Size.REPLICAS / BROKERS;

    /** Followers are spread nearly evenly. */
    private static final long MOST_HELD = HELD * 11 / 10;

    private static Figures figures;

    @BeforeAll
    static void run() throws IOException {
        figures = Trial.run(new Size(BROKERS, PARTITIONS, 3), new PrintStream(OutputStream.nullOutputStream()));
    }

    @Test
    void aBrokersFailureCostsItsOwnPartitionsAndNoOthers() {
        Figures.Counts counts = figures.counts("A broker fails");

        assertThat(counts.records()).isBetween(HELD * 9L / 10, MOST_HELD);
        // Each is looked at again once it has been written.
        assertThat(counts.reviewed()).isEqualTo(2 * counts.records());
        assertThat(counts.commits()).isLessThan(counts.records() / 25);
    }

    @Test
    void soDoesItsAdmission() {
        Figures.Counts counts = figures.counts("It is admitted again");

        assertThat(counts.reviewed()).isLessThanOrEqualTo(2 * MOST_HELD);
        assertThat(counts.records()).isZero();
    }

    @Test
    void aNewControllerWritesOnlyWhatItsPredecessorHeld() {
        assertThat(figures.counts("The controller fails").records()).isLessThanOrEqualTo(MOST_HELD);
        assertThat(figures.counts("Its successor checks the rest").records()).isZero();
    }

    @Test
    void aRacksFailureWritesEachPartitionOnce() {
        Figures.Counts counts = figures.counts("A rack fails");

        assertThat(counts.records()).isBetween(PARTITIONS - 2 * MOST_HELD, (long) PARTITIONS);
        assertThat(counts.reviewed()).isLessThanOrEqualTo(3L * PARTITIONS);
        assertThat(figures.counts("The rack is admitted again").reviewed()).isLessThanOrEqualTo(3L * PARTITIONS);
    }

    @Test
    void newTopicsHaveNoRecordsAndFailedOverOnesAreAllLoaded() {
        assertThat(figures.counts("A broker loads the image, new").records()).isZero();
        assertThat(figures.counts("A broker loads the image, after the rack failed")
                        .records())
                .isEqualTo(PARTITIONS);
    }

    @Test
    void aPlanTakesOnlyTheStepsThatBrokersCanCopyAtOnce() {
        assertThat(figures.amount("Steps of a plan at rest")).isZero();
        assertThat(figures.amount("Steps of a plan with a tenth more brokers")).isEqualTo(16 * BROKERS / 10);
        assertThat(figures.amount("Steps of a plan with as many old ones draining into them"))
                .isEqualTo(16 * BROKERS / 10);
    }

    @Test
    void everyBrokerHearsOfEachChangeInUnderAHundredBytesAndOfATopicsChangesTogether() {
        long records = figures.counts("A broker fails, and every broker hears").records();
        long events = figures.amount("Watch events for that failure");

        assertThat(events).isLessThanOrEqualTo((PARTITIONS / Size.PARTITIONS_PER_TOPIC + 1) * BROKERS);
        assertThat(figures.amount("Watch bytes for that failure")).isLessThan(100 * records * BROKERS);
    }
}
