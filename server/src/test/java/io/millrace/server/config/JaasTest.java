package io.millrace.server.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JaasTest {
    private static final String MODULE = SaslMechanism.PLAIN.loginModule();
    private static final int SEEDS = 2_000;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "M required user_a=\"x-1\";",
                "M REQUIRED user_a = 'x-1' ;",
                "M required user_a=x-1;",
                "\uFEFF M\u00A0required\r\n\t\"user_a\"=\"x-1\";\r\n",
                "/* who */ M required // user_b=\"gone\"\n user_a=\"x\\0551\"; // done",
            })
    void spellingsOfOneEntry(String text) throws Jaas.Malformed {
        assertThat(Jaas.parseEntry(text)).isEqualTo(new Jaas.Entry("M", Map.of("user_a", "x-1")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            M required a="s3cret"               | end each earlier line with \\
            M a="s3cret";                       | expected the word required
            M required a=“s3cret”;              | column 14: a curly quote
            M required a="s3cret;               | column 14: this quote is not closed
            M required a=my s3cret;             | Put a value with spaces in quotes
            M required a=;                      | expected a value
            M required a="s3cret"; b="s3cret";  | the first ; ends it
            M required /* a="s3cret";           | comment is not closed
            """)
    void aFaultIsPlacedAndNotQuoted(String text, String complaint) {
        assertThatThrownBy(() -> Jaas.parseEntry(text))
                .hasMessageContaining(complaint)
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void whatKafkaReadsIsReadTheSame() throws Jaas.Malformed {
        for (int seed = 0; seed < SEEDS; seed++) {
            String text = entry(new Random(seed));
            var kafkas = JaasContext.loadClientContext(Map.of("sasl.jaas.config", new Password(text)))
                    .configurationEntries()
                    .get(0);
            assertThat(new HashMap<String, Object>(Jaas.parseEntry(text).options()))
                    .as("seed %d: %s", seed, text)
                    .isEqualTo(kafkas.getOptions());
        }
    }

    @Test
    void damagedTextIsReadOrRefusedWithAPlace() {
        int refused = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            var random = new Random(seed);
            var text = new StringBuilder("KafkaServer {\n" + entry(random) + "\n};");
            text.setCharAt(
                    random.nextInt(text.length()),
                    pick(random, "{};=\"'\\/*\n\0").charAt(0));
            if (random.nextBoolean()) text.setLength(random.nextInt(text.length()));
            try {
                Jaas.parseFile(text.toString());
            } catch (Jaas.Malformed malformed) {
                assertThat(malformed).as("seed %d", seed).hasMessageMatching("at line \\d+, column \\d+: [ -~]+");
                refused++;
            }
        }
        assertThat(refused).isBetween(SEEDS / 2, SEEDS - 1);
    }

    private static String entry(Random random) {
        var text = new StringBuilder(MODULE + " required");
        for (int options = random.nextInt(5); options > 0; options--) {
            String quote = pick(random, "\"'");
            text.append(pick(random, " \t\n"))
                    .append("user_")
                    .append(pick(random, "abc"))
                    .append('=')
                    .append(quote);
            for (int length = random.nextInt(12); length > 0; length--) {
                text.append(
                        random.nextInt(4) == 0 ? "\\" + pick(random, "\\\"'ntqu0347") : pick(random, "a179 ;={}/*#é$"));
            }
            text.append(quote);
        }
        return text + ";";
    }

    private static String pick(Random random, String characters) {
        return String.valueOf(characters.charAt(random.nextInt(characters.length())));
    }
}
