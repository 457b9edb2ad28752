package io.millrace.server.storage.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.log.bucket.Bucket;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UninterruptedInputTest {
    @Test
    void aReaderThatIsInterruptedLeavesTheFileOpen(@TempDir Path directory) throws IOException {
        try (FileChannel file = FileChannel.open(Files.write(directory.resolve("segment"), new byte[] {1, 2, 3}))) {
            var body = new Bucket.Body() {
                @Override
                public long sizeBytes() {
                    return 3;
                }

                @Override
                public InputStream open() {
                    return Channels.newInputStream(file);
                }
            };
            Thread.currentThread().interrupt();
            byte[] read = UninterruptedInput.of(body).readAllBytes();

            assertThat(Thread.interrupted()).isTrue();
            assertThat(read).containsExactly(1, 2, 3);
            assertThat(file.isOpen()).isTrue();
        }
    }
}
