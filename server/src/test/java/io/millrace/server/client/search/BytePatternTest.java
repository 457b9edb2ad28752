package io.millrace.server.client.search;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BytePatternTest {
    @Test
    void itFindsWhatAStringContains() {
        var random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            String pattern = text(random, 1 + random.nextInt(6));
            String text = text(random, random.nextInt(20));
            ByteBuffer within = UTF_8.encode("ab" + text).position(2);
            assertThat(new BytePattern(UTF_8.encode(pattern)).isIn(within))
                    .as("%s in %s", pattern, text)
                    .isEqualTo(text.contains(pattern));
        }
    }

    private static String text(Random random, int length) {
        return random.ints(length, 'a', 'c').mapToObj(Character::toString).collect(joining());
    }
}
