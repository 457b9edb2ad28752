package io.millrace.compat.chaos.rig;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Patience;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class LoopDiskTest {
    @AutoClose
    private final LoopDisk disk = new LoopDisk();

    private final Path file = disk.root().resolve("file");

    @BeforeAll
    static void needsRoot() {
        Seal.obstacle().ifPresent(why -> abort("No disks of our own: " + why));
    }

    /**
     * Inside the seal, since any mount namespace that another test makes meanwhile gets a copy of a mount out here. That
     * copy would keep the dead file system alive, and the next mount would find it again.
     */
    @Test
    void losingPowerDropsWhatWasNotSynced() {
        var inside = ChildProcess.start("power", new ProcessBuilder(Seal.command(LoopDiskTest.class, List.of())));
        assertThat(inside.awaitSuccess()).contains("checked");
    }

    public static void main(String[] args) throws IOException {
        try (var sealed = new LoopDisk()) {
            Path synced = Files.writeString(sealed.root().resolve("synced"), "synced", CREATE, SYNC);
            Files.writeString(synced, ", and not synced".repeat(10_000), APPEND);
            Path other = Files.writeString(sealed.root().resolve("other"), "never synced");

            sealed.losePower();

            assertThat(synced).hasContent("synced");
            assertThat(Files.exists(other) ? Files.readString(other) : "").isEmpty();
        }
        System.out.println("checked");
    }

    @Test
    void aFullDiskRefusesWritesUntilThereIsRoom() throws IOException {
        disk.fill();
        assertThatThrownBy(() -> Files.write(file, new byte[64 << 10])).hasMessageContaining("No space left");

        disk.makeRoom();
        assertThat(Files.write(file, new byte[64 << 10])).hasSize(64 << 10);
    }

    @Test
    void aStalledDiskHoldsAWriteUntilItResumes() {
        var write = new FutureTask<>(() -> Files.writeString(file, "late"));
        Runnable resume = disk.stall();
        try {
            new Thread(write).start();
            assertThatThrownBy(() -> write.get(200, MILLISECONDS)).isInstanceOf(TimeoutException.class);
        } finally {
            resume.run();
        }

        assertThat(Patience.get(write)).hasContent("late");
    }
}
