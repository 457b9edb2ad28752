package io.millrace.server.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.fuzz.FuzzTarget;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** JAAS text, as an entry and as a file. A complaint has a place and no quotation; what is read survives printing. */
public final class JaasTarget implements FuzzTarget {
    private static final String ENTRY = "a.b.Module required user=ann password=\"p\\\"\\101\\n\" 'user_é'='x y';";

    @Override
    public List<byte[]> seeds() {
        return Stream.of(ENTRY, "\uFEFF// one\r\nKafkaServer {\n" + ENTRY + " /* two */ M optional;\n};\nClient {}")
                .map(text -> text.getBytes(UTF_8))
                .toList();
    }

    @Override
    public boolean accepts(byte[] input) throws Jaas.Malformed {
        String text = new String(input, UTF_8);
        Map<String, List<Jaas.Entry>> sections;
        try {
            sections = text.contains("{") ? Jaas.parseFile(text) : Map.of("Only", List.of(Jaas.parseEntry(text)));
        } catch (Jaas.Malformed refused) {
            assertThat(refused.getMessage()).matches("at line [1-9]\\d*, column [1-9]\\d*: [ -~]{1,90}");
            return false;
        }
        assertThat(Jaas.parseFile(print(sections))).isEqualTo(sections);
        return true;
    }

    private static String print(Map<String, List<Jaas.Entry>> sections) {
        var text = new StringBuilder();
        sections.forEach((section, entries) -> {
            text.append(quote(section)).append('{');
            for (Jaas.Entry entry : entries) {
                text.append(quote(entry.module())).append(" required ");
                entry.options()
                        .forEach((name, value) ->
                                text.append(quote(name)).append('=').append(quote(value)));
                text.append(';');
            }
            text.append('}');
        });
        return text.toString();
    }

    private static String quote(String word) {
        return '"'
                + word.replace("\\", "\\\\")
                        .replace("\"", "\\\"")
                        .replace("\n", "\\n")
                        .replace("\r", "\\r")
                + '"';
    }
}
