package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import java.nio.ByteBuffer;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Test;

@CompatTest
class RemovedVersionTest {
    @Test
    @MillraceOnly("Kafka logs every such request, without advice")
    void aVersionThatKafka4RemovedIsLoggedOnceWithTheClientsName(Broker broker) {
        for (int attempt = 0; attempt < 3; attempt++) {
            sendFetchV0(broker, "old-billing");
        }
        // The log is written in order, so once this one shows, the earlier ones would have.
        sendFetchV0(broker, "old-audit");

        eventually().until(() -> broker.process().output().contains("old-audit"));
        assertThat(broker.process().output().lines().filter(line -> line.contains("old-billing")))
                .singleElement()
                .asString()
                .contains("Fetch v0", "Upgrade");
    }

    private static void sendFetchV0(Broker broker, String clientId) {
        byte[] name = clientId.getBytes(UTF_8);
        // The header, then a body of zeros: replica, wait, minimum bytes, and no topics.
        var frame = ByteBuffer.allocate(14 + name.length + 16);
        frame.putInt(frame.capacity() - Integer.BYTES)
                .putShort(ApiKeys.FETCH.id)
                .putShort((short) 0)
                .putInt(1)
                .putShort((short) name.length)
                .put(name);
        try (var client = broker.connect()) {
            client.write(frame.array());
            assertThat(client.isHungUpOn()).isTrue();
        }
    }
}
