package io.millrace.server.simulation;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * One rule taken out of the product, as {@code mutations.txt} describes it.
 *
 * @param caughtBy a {@link Workload} whose random runs catch it, or a scenario
 */
record Mutation(String name, String caughtBy, List<Replacement> replacements) {

    record Replacement(String className, String original, String mutated) {
        /** From the server module's directory, where its tests run. */
        Path source() {
            String module = className.split("\\.", -1)[2];
            return Path.of("..", module, "src/main/java", className.replace('.', '/') + ".java");
        }

        /** White space is ignored, so that the formatter cannot break a match. */
        String applyTo(String text) {
            String pattern = original.replaceAll("\\s", "")
                    .chars()
                    .mapToObj(character -> Pattern.quote(Character.toString(character)))
                    .collect(Collectors.joining("\\s*"));
            Matcher matcher = Pattern.compile(pattern).matcher(text);
            long matches = matcher.results().count();
            if (matches != 1) {
                throw new IllegalStateException(className + " has `" + original + "` " + matches
                        + " times, not once. Make mutations.txt take the same rule out of the code as it is now.");
            }
            return matcher.replaceFirst(Matcher.quoteReplacement(mutated));
        }
    }

    static List<Mutation> all() throws IOException {
        String text = Files.readString(Path.of("src/test/resources/io/millrace/server/simulation/mutations.txt"));
        return Arrays.stream(text.split("(?m)^== ", -1))
                .skip(1)
                .map(Mutation::parse)
                .toList();
    }

    Optional<Workload> workload() {
        return Arrays.stream(Workload.values())
                .filter(workload -> workload.name().equals(caughtBy))
                .findFirst();
    }

    /** By the file that each replaces. */
    Map<Path, String> mutatedSources() throws IOException {
        Map<Path, String> sources = new LinkedHashMap<>();
        for (Replacement replacement : replacements) {
            sources.putIfAbsent(replacement.source(), Files.readString(replacement.source()));
            sources.put(replacement.source(), replacement.applyTo(sources.get(replacement.source())));
        }
        return sources;
    }

    private static Mutation parse(String section) {
        String[] heading = section.lines().findFirst().orElseThrow().split(": ", 2);
        List<Replacement> replacements = Pattern.compile("(?m)^in (\\S+)\n- (.*)\n\\+(.*)$")
                .matcher(section)
                .results()
                .map(found -> new Replacement("io.millrace." + found.group(1), found.group(2), found.group(3)))
                .toList();
        if (replacements.isEmpty()) throw new IllegalStateException(heading[0] + " replaces nothing");
        return new Mutation(heading[0], heading[1], replacements);
    }
}
