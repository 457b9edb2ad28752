package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class PlainServerTest {
    static final List<Shape> SHAPES = List.of(Shape.SMALL, Shape.BULK, Shape.FSYNC);

    @ParameterizedTest
    @FieldSource("SHAPES")
    void everyAcknowledgedRequestIsInAFile(Shape shape, @TempDir Path directory) {
        int requests = 40;
        long batchBytes = ProduceLane.batchBytes(shape);
        try (var run = new Run(new PlainServer(shape, directory), shape)) {
            run.produce(Duration.ofMinutes(1), requests * batchBytes);

            assertThat(run.writtenBytes()).isEqualTo(requests * batchBytes);
            long stored = Stream.of(directory.toFile().listFiles())
                    .mapToLong(File::length)
                    .sum();
            assertThat(stored % requests).as("bytes beyond whole requests").isZero();
            assertThat(stored / requests).as("a batch and its headers").isBetween(batchBytes, batchBytes + 100);
        }
        assertThat(directory).isEmptyDirectory();
    }
}
