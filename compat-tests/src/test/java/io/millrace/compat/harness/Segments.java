package io.millrace.compat.harness;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/** A partition's segment files, read from the broker's data directory. */
public final class Segments {
    private Segments() {}

    /** Oldest first. */
    public static List<Path> of(Broker broker, TopicPartition partition) {
        try (var files = Files.list(broker.dataDir().resolve(partition.toString()))) {
            return files.filter(file -> file.toString().endsWith(".log"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Changes one bit of the first segment. */
    public static void flip(Broker broker, TopicPartition partition, long position) {
        try (var file = new RandomAccessFile(of(broker, partition).get(0).toFile(), "rw")) {
            file.seek(position);
            int flipped = file.read() ^ 1;
            file.seek(position);
            file.write(flipped);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The segments end to end. Replicas may roll at different offsets, but must agree on this. */
    public static byte[] bytes(Broker broker, TopicPartition partition) {
        var bytes = new ByteArrayOutputStream();
        try {
            for (Path segment : of(broker, partition)) {
                bytes.write(Files.readAllBytes(segment));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
