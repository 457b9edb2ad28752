package io.millrace.log.partition;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Descriptors run out at each step of each kind of upkeep in turn. None of that may cost the directory or a record. */
class DescriptorShortageTest {
    enum Upkeep {
        CHECKPOINT,
        TRUNCATION,
        RESTART,
        DELETE_RECORDS,
        COMPACTION;

        void run(LogFixture fixture) throws IOException {
            switch (this) {
                case CHECKPOINT -> fixture.checkpoint();
                case TRUNCATION -> fixture.log.truncateTo(3);
                case RESTART -> fixture.log.restartAt(40);
                case DELETE_RECORDS -> fixture.log.advanceStartOffset(7);
                case COMPACTION -> fixture.directory.compact();
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void theDirectoryStaysOnlineAndTheWorkSucceedsLater(Upkeep upkeep) throws IOException {
        LogFixture undisturbed = filled();
        upkeep.run(undisturbed);
        List<String> expected = undisturbed.records();

        for (int opens = 0; opens < 40; opens++) {
            LogFixture fixture = filled();
            fixture.disk.refuseOpensAfter(opens);
            try {
                upkeep.run(fixture);
            } catch (IOException shortage) {
                assertThat(shortage).hasMessageContaining("Too many open files");
            }
            fixture.disk.refuseOpensAfter(Long.MAX_VALUE);
            assertThat(fixture.failures).as("after %d opens", opens).isEmpty();

            upkeep.run(fixture);
            fixture.restart();
            assertThat(fixture.records()).as("after %d opens", opens).isEqualTo(expected);
        }
    }

    private static LogFixture filled() throws IOException {
        var fixture = new LogFixture(LogFixture.small().compacts(true).minCleanableDirtyRatio(0));
        for (int batch = 0; batch < 12; batch++) {
            fixture.append("k" + batch % 2 + "=v");
            if (batch == 6) fixture.checkpoint();
        }
        fixture.commitAll();
        return fixture;
    }
}
