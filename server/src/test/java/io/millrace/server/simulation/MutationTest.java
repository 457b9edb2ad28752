package io.millrace.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Shows that the simulation can fail: each rule is taken out in turn, and must be missed. */
@ExtendWith(QuietLogs.class)
@Tag("slow")
class MutationTest {
    /** Any change to the product changes what a seed does, so none is recorded. The first few usually suffice. */
    private static final int MAX_RUNS = 500;

    /** An ordinary run tries one in this many, since each takes seconds. */
    private static final int SAMPLE = 8;

    @Test
    void everyMutationStillFitsTheCode() throws IOException {
        for (Mutation mutation : Mutation.all())
            assertThat(mutation.mutatedSources()).isNotEmpty();
    }

    @TestFactory
    Stream<DynamicTest> everyRuleIsMissed(@TempDir Path scratch) throws IOException {
        String only = System.getProperty("millrace.mutation");
        int step = only != null || Boolean.getBoolean("millrace.long") ? 1 : SAMPLE;
        List<Mutation> all = Mutation.all();
        List<Mutation> mutations = IntStream.iterate(0, index -> index < all.size(), index -> index + step)
                .mapToObj(all::get)
                .filter(mutation -> only == null || mutation.name().matches(only))
                .toList();
        assertThat(mutations).as("mutations named %s", only).isNotEmpty();
        return mutations.stream()
                .map(mutation -> dynamicTest(mutation.name(), () -> {
                    try (Mutant mutant =
                            Mutant.compile(mutation, Files.createDirectory(scratch.resolve(mutation.name())))) {
                        Optional<String> violation = mutation.workload().isPresent()
                                ? search(mutant, mutation.workload().get())
                                : mutant.violationInScenario(mutation.caughtBy());

                        assertThat(violation)
                                .as("what %s catches of %s", mutation.caughtBy(), mutation.name())
                                .isPresent();
                        System.out.printf("[mutation] %s: %s%n", mutation.name(), violation.orElseThrow());
                    }
                }));
    }

    private static Optional<String> search(Mutant mutant, Workload workload) throws ReflectiveOperationException {
        long[] seeds = LongStream.iterate(1, seed -> seed + 1)
                .filter(seed -> RandomRun.planOf(seed).has(workload))
                .limit(MAX_RUNS)
                .toArray();
        for (int run = 0; run < seeds.length; run++) {
            Optional<String> violation = mutant.violationInRun(seeds[run]);
            if (violation.isPresent())
                return Optional.of("run " + (run + 1) + ", seed " + seeds[run] + ": " + violation.get());
        }
        return Optional.empty();
    }
}
