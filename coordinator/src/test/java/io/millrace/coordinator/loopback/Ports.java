package io.millrace.coordinator.loopback;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Loopback ports that stay free while a broker is down.
 *
 * <p>They lie below the range the kernel gives to outgoing connections, and each is reserved against other test runs
 * by a lock on one byte of a shared file, held until this JVM ends.
 */
public final class Ports {
    private static final int FIRST = 20_000;
    private static final int COUNT = 10_000;
    private static final FileChannel RESERVATIONS = openReservations();

    private static int cursor = ThreadLocalRandom.current().nextInt(COUNT);

    private Ports() {}

    public static synchronized int reserve() {
        try {
            for (int tried = 0; tried < COUNT; tried++) {
                int port = FIRST + cursor++ % COUNT;
                if (RESERVATIONS.tryLock(port, 1, false) != null && isFree(port)) {
                    return port;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        throw new IllegalStateException("No free port from " + FIRST + " to " + (FIRST + COUNT - 1));
    }

    private static boolean isFree(int port) {
        try {
            new ServerSocket(port, 1, InetAddress.getLoopbackAddress()).close();
            return true;
        } catch (IOException taken) {
            return false;
        }
    }

    private static FileChannel openReservations() {
        var file = Path.of(System.getProperty("java.io.tmpdir"), "millrace-ports-" + System.getProperty("user.name"));
        try {
            return FileChannel.open(file, CREATE, WRITE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
