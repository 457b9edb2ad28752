package io.millrace.compat.chaos.rig;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.abort;

import io.millrace.compat.harness.Patience;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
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

    @Test
    void losingPowerDropsWhatWasNotSynced() throws IOException {
        Files.writeString(file, "synced", CREATE, SYNC);
        Files.writeString(file, ", and not synced".repeat(10_000), APPEND);
        Path other = Files.writeString(disk.root().resolve("other"), "never synced");

        disk.losePower();

        assertThat(file).hasContent("synced");
        assertThat(Files.exists(other) ? Files.readString(other) : "").isEmpty();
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
