package io.millrace.compat.chaos.rig;

import io.millrace.compat.harness.Undertaker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Starts this program again in network and mount namespaces of its own. Whatever it sets up there is invisible to the rest of
 * the machine, reaches no real network, and goes when its last process does.
 */
public final class Seal {
    private static final String INSIDE = "millrace.chaos.sealed";
    private static final List<String> UNSHARE = List.of("unshare", "--net", "--mount");
    /** A private tmpfs takes every temporary file, so that nothing is left to remove. */
    private static final String SET_UP = "ip link set lo up && mount -t tmpfs chaos /dev/shm";

    private static final String TOOLS = "nsenter setsid losetup mkfs.ext4 fallocate perl";

    private Seal() {}

    public static boolean isInside() {
        return Boolean.getBoolean(INSIDE);
    }

    /** Why this machine or user cannot have namespaces and loop devices, if so. */
    public static Optional<String> obstacle() {
        if (!System.getProperty("os.name").equals("Linux")) return Optional.of("they need Linux");
        if (!System.getProperty("user.name").equals("root")) return Optional.of("they need root");
        String trial = "for tool in " + TOOLS + "; do command -v $tool >/dev/null || { echo no $tool; exit 1; }; done; "
                + SET_UP + " && ip link add trial type veth && losetup --find";
        try {
            Shell.run(unshared(trial), "");
            return Optional.empty();
        } catch (IllegalStateException | UncheckedIOException refused) {
            String message = refused.getMessage();
            return Optional.of("they need namespaces and loop devices" + message.substring(message.lastIndexOf(':')));
        }
    }

    /** Passes on its output, and returns its exit status. */
    public static int runInside(Class<?> main, List<String> arguments) throws IOException {
        Process inside = new ProcessBuilder(command(main, arguments))
                .redirectErrorStream(true)
                .start();
        var undertaker = new Undertaker("kill -9 \"$1\"", inside.pid());
        inside.getInputStream().transferTo(System.out);
        int status = inside.onExit().join().exitValue();
        undertaker.dismiss();
        return status;
    }

    static List<String> command(Class<?> main, List<String> arguments) {
        var command = unshared(SET_UP + " && exec \"$@\"");
        command.addAll(List.of(
                "sh",
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Djava.io.tmpdir=/dev/shm",
                "-D" + INSIDE + "=true",
                "-Dmillrace.clients.log=" + System.getProperty("millrace.clients.log", "OFF"),
                "-cp",
                System.getProperty("java.class.path"),
                main.getName()));
        command.addAll(arguments);
        return command;
    }

    private static List<String> unshared(String script) {
        var command = new ArrayList<>(UNSHARE);
        command.addAll(List.of("sh", "-c", script));
        return command;
    }
}
