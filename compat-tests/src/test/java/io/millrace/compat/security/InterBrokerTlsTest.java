package io.millrace.compat.security;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Authority;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("it follows Millrace's own log and crash detection")
class InterBrokerTlsTest {
    @Test
    void strangersAreNotTakenForCrashedAndWorkTogetherOnceTheyTrustEachOther() throws IOException {
        List<Authority> authorities = List.of(new Authority(), new Authority());
        String both = authorities.get(0).pem() + authorities.get(1).pem();
        try (var cluster = Cluster.ofSize(2)
                .configure(broker -> authorities
                        .get(broker.id() - 1)
                        .issue("CN=broker")
                        .settings()
                        .forEach(broker.listen("INSIDE", "SSL")::set))
                .set("security.inter.broker.protocol", "SSL")
                .set("ssl.client.auth", "required")
                .set("transaction.state.log.num.partitions", 2)
                .set("broker.session.timeout.ms", 120_000)
                .start()) {
            for (Broker broker : cluster.brokers()) {
                eventually().until(() -> broker.process().output().contains("not from a trusted authority"));
            }

            for (Authority authority : authorities) Files.writeString(authority.file(), both);
            Clients clients = cluster.clients();
            Topic topic = clients.createTopic(new NewTopic("copied", Map.of(0, List.of(1, 2), 1, List.of(2, 1)))
                    .configs(Map.of("min.insync.replicas", "2")));
            String value = "x".repeat(500_000);
            try (var producer = clients.producer(Map.of("transactional.id", "both"))) {
                producer.initTransactions();
                producer.beginTransaction();
                for (int partition = 0; partition < 2; partition++) {
                    get(producer.send(new ProducerRecord<>(topic.name(), partition, null, value)));
                }
                producer.commitTransaction();
            }
            try (var consumer = clients.consumer(Map.of("isolation.level", "read_committed"))) {
                consumer.assign(topic.partitions());
                assertThat(Clients.poll(consumer, 2))
                        .allMatch(record -> record.value().equals(value));
            }
            assertThat(cluster.brokers())
                    .noneMatch(broker -> broker.process().output().contains("lease is revoked"));

            cluster.broker(2).kill();
            eventually().until(() -> cluster.broker(1).process().output().contains("Broker 2 refuses connections"));
        }
    }
}
