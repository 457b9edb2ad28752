package io.millrace.server.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.fuzz.FuzzTarget;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The fuzz targets without Jazzer: the same inputs on every run. */
class ParserPropertyTest {
    private static final int INPUTS = Boolean.getBoolean("millrace.long") ? 50_000 : 1_500;

    @ParameterizedTest
    @EnumSource
    @Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
    void anyInputIsReadRightlyOrRefusedAsDocumented(Target name) throws Exception {
        FuzzTarget target = name.open();
        List<byte[]> seeds = target.seeds();
        for (byte[] seed : seeds) {
            assertThat(accepts(target, seed))
                    .as("the seed %s is accepted", HexFormat.of().formatHex(seed))
                    .isTrue();
        }

        var mutator = new Mutator(seeds);
        int accepted = 0;
        for (int number = 0; number < INPUTS; number++) {
            if (accepts(target, mutator.input(number))) accepted++;
        }
        assertThat(accepted).as("inputs accepted").isStrictlyBetween(0, INPUTS);
    }

    @Test
    void theScriptRunsEveryTarget() throws Exception {
        String names = Arrays.stream(Target.values())
                .map(target -> target.name().toLowerCase(Locale.ROOT))
                .collect(Collectors.joining(" "));
        assertThat(Files.readString(Path.of("../bin/fuzz"))).contains("targets=(" + names + ")");
    }

    private static boolean accepts(FuzzTarget target, byte[] input) {
        try {
            return Target.run(target, input);
        } catch (Exception | AssertionError | OutOfMemoryError finding) {
            throw new AssertionError("On the input " + HexFormat.of().formatHex(input), finding);
        }
    }
}
