package io.millrace.server.config;

import static io.millrace.server.config.BrokerSettings.DEFAULT_REPLICATION_FACTOR;
import static io.millrace.server.config.SecurityProtocol.PLAINTEXT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.server.config.def.SettingsFile;
import io.millrace.server.config.def.StartupException;
import io.millrace.server.config.view.TopicDefaults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerConfigTest {
    @TempDir
    Path directory;

    @Test
    void withNoSettingsABrokerIsAloneOnLoopback() {
        var config = BrokerConfig.of(Map.of());
        assertThat(config.listeners())
                .containsExactly(new Listener("PLAINTEXT", PLAINTEXT, "localhost", 9092, "localhost", 9092));
        assertThat(config.logDirs()).containsExactly(Path.of("data").toAbsolutePath());
        assertThat(config.etcd()).isEmpty();
        assertThat(config.get(DEFAULT_REPLICATION_FACTOR)).isEqualTo(1);
        assertThat(config.warning()).isEmpty();
    }

    @Test
    void etcdMakesThreeReplicasTheDefault() throws IOException {
        var config = load("etcd.endpoints=http://localhost:2379, http://localhost:2479");
        assertThat(config.etcd().orElseThrow().endpoints()).hasSize(2);
        assertThat(config.get(DEFAULT_REPLICATION_FACTOR)).isEqualTo(3);
        assertThat(load("etcd.endpoints=").clustered()).isFalse();
    }

    @Test
    void aKraftFileLoadsWithOneWarning() throws IOException {
        var config = load("""
                process.roles=broker,controller
                node.id=7
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://:9092,CONTROLLER://:9093
                advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
                listener.security.protocol.map=CONTROLLER:SSL,PLAINTEXT:PLAINTEXT,SSL:SSL
                listener.name.controller.ssl.keystore.location=/keys
                security.inter.broker.protocol=PLAINTEXT
                num.io.threads=8
                vendor.support.enable=true
                """);
        assertThat(config.nodeId()).isEqualTo(7);
        assertThat(config.listeners())
                .containsExactly(new Listener("PLAINTEXT", PLAINTEXT, "", 9092, "localhost", 9092));
        assertThat(config.warning().orElseThrow())
                .contains("process.roles", "num.io.threads", "vendor.support.enable", "the CONTROLLER listener")
                .doesNotContain("node.id");
    }

    @Test
    void eachListenerHasItsOwnAdvertisedAddress() throws IOException {
        var config = load("""
                listeners=outside://0.0.0.0:9092,INSIDE://[::1]:0
                advertised.listeners=OUTSIDE://example.com:443
                listener.security.protocol.map=outside:plaintext,INSIDE:PLAINTEXT
                inter.broker.listener.name=inside
                """);
        assertThat(config.listeners())
                .containsExactly(
                        new Listener("OUTSIDE", PLAINTEXT, "0.0.0.0", 9092, "example.com", 443),
                        new Listener("INSIDE", PLAINTEXT, "::1", 0, "::1", 0));
        assertThat(config.interBrokerListenerName()).isEqualTo("INSIDE");
    }

    @ParameterizedTest
    @CsvSource({
        "::1:9092, ::1",
        ":::9092, ::",
        "[]:9092, ''",
        "[localhost]:09092, localhost",
        "[fe80::1%br-0]:9092, fe80::1%br-0",
        "kafka_1:9092, kafka_1"
    })
    void anAddressMayHaveAnyFormThatKafkaTakes(String address, String host) throws IOException {
        var config = load("listeners=PLAINTEXT://" + address + "\nadvertised.listeners=PLAINTEXT://a:1");

        assertThat(config.listeners()).containsExactly(new Listener("PLAINTEXT", PLAINTEXT, host, 9092, "a", 1));
    }

    @Test
    void aListenerWithDotsInItsNameHasItsOwnSettings() throws IOException {
        var config = load("""
                listeners=eu.ssl://localhost:1
                listener.security.protocol.map=eu.ssl:SSL
                listener.name.eu.ssl.ssl.client.auth=required
                """);

        assertThat(config.clientCertificates("EU.SSL")).isEqualTo(ClientCertificates.REQUIRED);
    }

    @ParameterizedTest
    @CsvSource({
        "log.retention.ms, -5, -1",
        "log.retention.hours, -168, -1",
        "connections.max.idle.ms, -2, -1",
        "connections.max.reauth.ms, -1, 0",
        "queued.max.request.bytes, -2, -1",
        "group.initial.rebalance.delay.ms, -1, 0",
        "sasl.oauthbearer.jwks.endpoint.url, HTTPS://idp/Keys, https://idp/Keys",
        "ssl.endpoint.identification.algorithm, none, ''",
        "num.partitions, +07, 7"
    })
    void aValueMeansWhatItDoesToKafka(String name, String written, String meant) {
        assertThat(BrokerConfig.of(Map.of(name, written)).given(name)).contains(meant);
    }

    @Test
    void anAssignorMayBeNamedByItsClass() throws IOException {
        var config = load("group.consumer.assignors=org.apache.kafka.coordinator.group.assignor.RangeAssignor,uniform");

        assertThat(config.get(BrokerSettings.CONSUMER_ASSIGNORS)).containsExactly("range", "uniform");
    }

    @Test
    void noSettingThatOnlyClientsOrTopicsHaveStopsAStart() {
        Map<String, String> settings = Stream.of(
                        ProducerConfig.configNames(),
                        ConsumerConfig.configNames(),
                        AdminClientConfig.configNames(),
                        TopicSettings.all().stream().map(TopicSetting::name).toList())
                .flatMap(Collection::stream)
                .filter(name -> !ForeignSettings.isBrokerSetting(name))
                .distinct()
                .collect(toMap(name -> name, name -> "1"));

        assertThat(BrokerConfig.of(settings).warning().orElseThrow())
                .contains("security.protocol", "retention.ms (a topic's name for log.retention.ms)");
    }

    @Test
    void aFileThatTurnsSyncingOffIsWarnedOf() throws IOException {
        assertThat(syncWarningOf("log.flush.interval.messages=10000\nlog.flush.interval.ms=1000")
                        .orElseThrow())
                .endsWith("remove log.flush.interval.messages and log.flush.interval.ms.");
        assertThat(syncWarningOf("log.flush.interval.messages=1\nlog.flush.interval.ms=1000"))
                .isEmpty();
        assertThat(syncWarningOf("")).isEmpty();
    }

    private Optional<String> syncWarningOf(String file) throws IOException {
        return new TopicDefaults(load(file)).syncWarning();
    }

    @Test
    void olderNamesStillCount() throws IOException {
        var config = load("broker.id=0\nlog.dir=/old");
        assertThat(config.nodeId()).isZero();
        assertThat(config.logDirs()).containsExactly(Path.of("/old"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            num.partitons=3                          | Did you mean num.partitions?
            NUM_PARTITIONS=3                         | Did you mean num.partitions?
            etcd.endpoint=http://localhost:2379      | Did you mean etcd.endpoints?
            log.retention.days=3                     | Did you mean log.retention.ms?
            authorizer.clas.name=x                   | Did you mean authorizer.class.name?
            authorizer.class=x                       | security setting
            principal.builder.class=x.Builder        | security setting
            ssl.client.authentication=REQUIRED       | security setting
            controller.quorum.voter=1@a:1,2@b:1      | Did you mean controller.quorum.voters?
            super.user=User:a                        | Did you mean super.users?
            num.partitions=three                     | 'three' for num.partitions. It must be a whole number from 1
            num.partitions=0                         | '0' for num.partitions
            num.partitions=                          | '' for num.partitions
            num.partitions=3 # a few                 | '3 # a few' for num.partitions
            delete.topic.enable=yes                  | true or false
            log.cleanup.policy=compacted             | a list of compact, delete
            log.dirs=/a,/b,/a/c                      | /a twice, or a directory inside it
            log.dirs=~/data                          | without quotes, ~
            log.dirs="/data"                         | without quotes
            node.id=1;broker.id=2                    | node.id and broker.id differ
            listeners=localhost:9092                 | NAME://host:port
            listeners=PLAINTEXT://:99999             | port up to 65535
            listeners=PLAINTEXT://:1,PLAINTEXT://:2  | used twice
            listeners=INSIDE://:9092                 | Add INSIDE:PLAINTEXT
            listeners=SSL://:9093;ssl.enabled.protocols=TLSv1 | a list with TLSv1.2
            listeners=C://:9093;controller.listener.names=C   | no listener for clients
            advertised.listeners=PLAINTEXT://0.0.0.0:9092     | Clients cannot connect
            advertised.listeners=OTHER://host:9092   | listeners has only PLAINTEXT
            inter.broker.listener.name=OTHER         | listeners has only PLAINTEXT
            authorizer.class.name=x.Authorizer       | Millrace loads no other
            super.users=User:a                       | super.users has no effect without an authorizer
            super.users=User:a,User:b                | semicolons
            super.users=admin                        | such as User:admin
            ssl.engine.factory.class=x.Factory       | ssl.engine.factory.class is a security setting
            ssl.client.auht=required                 | Did you mean ssl.client.auth?
            listener.name.sll.ssl.client.auth=required        | is for a listener SLL
            security.inter.broker.protocol=SSL       | No listener in listeners has that protocol
            listener.name.plaintext.principal.builder.class=x | is a security setting
            listener.name.plaintext.ssl.client.auht=required  | Did you mean listener.name.plaintext.ssl.client.auth?
            listener.name.plaintxt.ssl.cipher.suites=x        | is for a listener PLAINTXT
            listener.name.sasl.ssl.ssl.client.auth=required   | write _ as __
            allow.everyone.if.no.acl.found=false              | has no effect without an authorizer
            etcd.endpoints=http://etcd_1:2379        | without _
            etcd.endpoints=localhost:2379            | give a URL such as
            etcd.endpoints=http://h:1;etcd.username=u         | go together
            etcd.endpoints=https://h:1;etcd.ssl.ca.location=/no/such | no such file
            log.cleaner.min.compaction.lag.ms=2;log.cleaner.max.compaction.lag.ms=1 | must not be more than
            log.dirs=C:\\users                       | Write a backslash as
            """)
    void aBadFileIsRefusedWithItsCause(String lines, String cause) {
        assertThatThrownBy(() -> load(lines.replace(';', '\n')))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining(cause);
    }

    @Test
    void aRefusalDoesNotRepeatASecret() {
        assertThatThrownBy(() -> load("ssl.keystore.key=hunter2")).hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> load("etcd.endpoints=http://me:hunter 2@host")).hasMessageNotContaining("hunter");
    }

    @Test
    void aFileSavedOnWindowsReadsTheSame() throws IOException {
        String clean = "node.id=3\nlisteners=A://:1,\\\n  B://:2\nbroker.rack=zürich\n";
        assertThat(read("\uFEFF" + clean.replace("\n", " \t\r\n")))
                .isEqualTo(read(clean))
                .isEqualTo(Map.of("node.id", "3", "listeners", "A://:1,B://:2", "broker.rack", "zürich"));
    }

    @Test
    void latin1IsReadAsKafkaReadsItAndUtf16IsRefused() throws IOException {
        Path file = directory.resolve("server.properties");
        assertThat(SettingsFile.read(Files.writeString(file, "# Zürich\nnode.id=3", ISO_8859_1)))
                .isEqualTo(Map.of("node.id", "3"));
        assertThat(SettingsFile.read(Files.writeString(file, "broker.rack=zürich", ISO_8859_1)))
                .isEqualTo(Map.of("broker.rack", "zürich"));
        assertThatThrownBy(() -> SettingsFile.read(Files.writeString(file, "node.id=3", UTF_16)))
                .hasMessageContaining("Save it as UTF-8");
    }

    private BrokerConfig load(String text) throws IOException {
        return BrokerConfig.of(read(text));
    }

    private Map<String, String> read(String text) throws IOException {
        return SettingsFile.read(Files.writeString(directory.resolve("server.properties"), text));
    }
}
