package io.millrace.server.fuzz;

import io.millrace.log.fuzz.FuzzTarget;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** What bin/fuzz gives to Jazzer, which finds these methods by name. So the build does not depend on it. */
public final class JazzerEntry {
    private static FuzzTarget target;

    private JazzerEntry() {}

    /** Takes a target's name, and the corpus directory to put its seeds in. */
    public static void fuzzerInitialize(String[] arguments) throws Exception {
        target = Target.valueOf(arguments[0].toUpperCase(Locale.ROOT)).open();
        List<byte[]> seeds = target.seeds();
        for (int i = 0; i < seeds.size(); i++) {
            Files.write(Path.of(arguments[1], "seed-" + i), seeds.get(i));
            // Classes are instrumented as they load, which must not count against the first input's time.
            target.accepts(seeds.get(i));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        Target.run(target, input);
    }
}
