package io.millrace.compat.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.RawClient;
import io.millrace.compat.harness.RawPartition;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** Gives each test a new topic of one partition on the shared broker, and a raw connection to it. */
@CompatTest
abstract class OnePartition {
    Broker broker;
    Clients clients;
    Topic topic;
    RawClient client;

    @AutoClose
    RawPartition partition;

    @BeforeEach
    void connect(Broker broker, Clients clients) {
        this.broker = broker;
        this.clients = clients;
        // Tests write records dated 1970, which retention would remove under them.
        topic = clients.createTopic(1, Map.of("retention.ms", "-1"));
        partition = new RawPartition(broker, topic);
        client = partition.client();
    }

    void configure(String name, String value) {
        partition.close();
        topic = clients.createTopic(1, Map.of(name, value));
        partition = new RawPartition(broker, topic);
        client = partition.client();
    }

    static void assertError(short code, Errors expected) {
        assertThat(Errors.forCode(code)).isEqualTo(expected);
    }
}
