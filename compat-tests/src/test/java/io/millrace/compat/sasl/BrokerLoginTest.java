package io.millrace.compat.sasl;

import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.Load;
import io.millrace.compat.harness.LongRun;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replication and transactions under each inter-broker mechanism that {@link SecuredClusterTest} leaves out. */
@CompatTest
@Slow
@MillraceOnly("Kafka needs its first SCRAM users when it is formatted")
@LongRun
class BrokerLoginTest {
    private static final Duration SESSION = Duration.ofSeconds(4);

    @ParameterizedTest
    @ValueSource(strings = {"PLAIN", "SCRAM-SHA-256", "OAUTHBEARER"})
    void brokersStayLoggedIn(String mechanism) {
        var security = Security.saslPlaintext();
        try (var provider = new IdentityProvider(SESSION);
                var cluster = Cluster.ofSize(3)
                        .secured(security)
                        .configure(broker -> provider.configure(broker, security))
                        .set("sasl.mechanism.inter.broker.protocol", mechanism)
                        .set("connections.max.reauth.ms", SESSION.toMillis())
                        .set("offsets.topic.num.partitions", 3)
                        .set("transaction.state.log.num.partitions", 3)
                        .start();
                var producer = cluster.clients().producer(Map.of("transactional.id", "payer"))) {
            var clients = cluster.clients();
            var payments = clients.createTopic(3, Map.of());
            producer.initTransactions();
            try (var load = Load.steady(clients, clients.createTopic(3, Map.of()))) {
                // The connections that carry markers lie idle past the end of their sessions.
                for (int round = 0; round < 2; round++) {
                    load.sustain(SESSION.plusSeconds(1));
                    producer.beginTransaction();
                    for (int partition = 0; partition < 3; partition++) {
                        get(producer.send(new ProducerRecord<>(payments.name(), partition, null, "paid")));
                    }
                    producer.commitTransaction();
                }
                load.verify();
            }
            eventually()
                    .until(() -> clients.endOffsets(payments).values().stream().allMatch(end -> end == 4));
            assertThat(provider.tokensIssued() > 3).isEqualTo(mechanism.equals("OAUTHBEARER"));
            assertThat(cluster.brokers())
                    .allSatisfy(broker -> assertThat(broker.process().output())
                            .doesNotContain("login-failed", "cannot log in", "lease is revoked", "s3cret"));
        }
    }
}
