package io.millrace.compat.http;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Batches;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Scratch;
import io.millrace.compat.harness.Segments;
import io.millrace.compat.harness.Slow;
import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The commands that talk to a running broker. */
@CompatTest
@MillraceOnly("Kafka has its own scripts")
class CommandLineTest {
    private final Broker broker;
    private final Path home = Scratch.directory("commands");
    private final String topic = uniqueName("cli");

    CommandLineTest(Broker broker) {
        this.broker = broker;
    }

    @Test
    @Slow
    void aDaysWork() throws IOException {
        String group = "a group/" + topic;
        assertThat(run("topic create " + topic + " -p 2 -c retention.ms=-1")).contains("partitions 2");
        Path saved = Files.writeString(home.resolve("saved.txt"), "\uFEFFa:é\r\n\r\nb:two:2\r\nc:3");
        assertThat(start(command("produce " + topic + " -K : -p 1").redirectInput(saved.toFile()))
                        .awaitSuccess())
                .contains("Stored 3 records");
        assertThat(run("produce " + topic + " --json -p 0 -H h=v --base64 aGk="))
                .isEqualTo("{\"partition\":0,\"offset\":0}\n");
        assertThat(run("consume " + topic + " -K =")).isEqualTo("=hi\na=é\nb=two:2\nc=3\n");
        assertThat(Http.parse(run("consume " + topic + " -p 1 --from -1 --json"))
                        .get("key")
                        .asText())
                .isEqualTo("c");

        assertThat(run("consume " + topic + " -n 2 -g", group)).isEqualTo("hi\né\n");
        assertThat(run("group describe", group)).containsPattern(topic + " +1 +1 +3 +2 ");
        assertThat(run("group rewind --offset " + topic + "-1=2", group)).containsPattern(topic + "-1 +2");
        assertThat(run("consume " + topic + " -g", group)).isEqualTo("3\n");
        assertThat(run("group list")).containsPattern(group + " +Empty +0 +0 +0.0 +" + topic);
        run("group delete", group);

        assertThat(run("topic list")).containsPattern(topic + " +2 +1 +4 +\\d+ B");
        assertThat(run("topic describe " + topic))
                .containsPattern("true +retention.ms=-1")
                .contains("END-OFFSET");
        run("topic create unsynced-" + topic + " -c flush.ms=1000");
        assertThat(run("topic describe unsynced-" + topic)).containsPattern("false +flush.ms=1000");
        assertThat(run("status")).containsPattern("1 +live .*" + broker.address());
        run("topic delete " + topic);
        assertFails("does not exist", command("consume " + topic));
    }

    @Test
    @Slow
    void anOperatorsWork() throws IOException {
        var http = new Http(broker);
        http.post(
                        "/produce",
                        "{'topic':'%s','records':[{'key':'a','value':'one','partition':0},{'key':'a','value':null,'partition':0}]}",
                        topic)
                .ok();
        String search = "search " + topic + " -k a -n 1 --cursor-file " + home.resolve("cursor");
        assertThat(run(search)).matches("0:0\t\\S+Z\ta\tone\n");
        assertThat(run(search)).matches("0:1\t\\S+Z\ta\t\\(null\\)\n");
        assertThat(home.resolve("cursor")).doesNotExist();
        assertThat(run("topic keys " + topic + " -p 0")).containsPattern("2 +5 B +a");
        assertThat(run("topic config " + topic + " -c retention.ms=86400000"))
                .contains("Changed 1", "older than 1 day");
        assertThat(run("topic add-partitions " + topic + " --total 7")).contains("has 7 partitions");
        assertThat(run("topic delete-records " + topic + " -p 0 --before 1")).contains("Deleted 1 record(s)");
        assertThat(run("broker config 1")).containsPattern("node.id +1 +static_broker");
        assertThat(start(command("user set " + topic)
                                .redirectInput(Files.writeString(home.resolve("password"), "secret\r\n")
                                        .toFile()))
                        .awaitSuccess())
                .contains("Set the password");
        http.delete("/users/" + topic).ok();
        run("quota set producer_byte_rate=20000000 --user " + topic);
        assertThat(run("quota list")).containsPattern(topic + " +- +- +producer_byte_rate=20000000");
        http.post("/quotas", "{'user':'%s','limits':{'producer_byte_rate':null}}", topic)
                .ok();
        assertFails("authorizer", command("acl add User:ada read topic orders --prefixed"));
        eventually().until(() -> !http.get("/history").ok().get("samples").isEmpty());
        assertThat(run("history")).containsPattern("TIME +RECORDS-IN-PER-SECOND.*\n\\d{4}-");
        assertThat(run("events")).contains("REASON");
    }

    @Test
    void aFileMayHaveAnyLineEndsAndLinesOfSpaces() throws IOException {
        Path saved = Files.writeString(home.resolve("mac.txt"), "a:1\r  \t\rb: \r \nc:3\r ");

        assertThat(run("produce " + topic + " -K : -f", saved.toString())).contains("Stored 3 records");
        assertThat(run("consume " + topic + " -K = --from", "2020-01-01 00:00:00+0000"))
                .isEqualTo("a=1\nb= \nc=3\n");
    }

    @Test
    void followingPrintsWhatComes() throws IOException {
        var http = new Http(broker);
        run(
                "produce " + topic + " --file",
                Files.writeString(home.resolve("in.txt"), "old\n").toString());
        try (ChildProcess following =
                start(command("consume " + topic + " --follow --max 2 --from 2020-01-01T00:00:00Z"))) {
            eventually().until(() -> following.stdout().equals("old\n"));
            http.post("/produce", "{'topic':'%s','value':'new'}", topic).ok();
            assertThat(following.awaitSuccess()).isEqualTo("old\nnew\n");
        }
    }

    @Test
    void damageFailsAReadOnceTheRestHasBeenPrinted() {
        var http = new Http(broker);
        http.post("/topics", "{'name':'%s','partitions':2}", topic).ok();
        http.post("/produce", "{'topic':'%s','records':[{'value':'lost'},{'value':'sound'}]}", topic)
                .ok();
        Segments.flip(broker, new TopicPartition(topic, 0), Batches.RECORDS_AT + 6);
        for (String group : List.of("", " -g " + topic)) {
            ChildProcess reading = start(command("consume " + topic + group));
            assertThat(reading.awaitExit()).isEqualTo(1);
            assertThat(reading.stdout()).isEqualTo("sound\n");
            assertThat(reading.output()).contains("millrace: " + topic + "-0 is damaged on disk at offset 0");
        }
        http.delete("/topics/" + topic).ok();
    }

    @Test
    void aFailureIsOneLineAndMisuseGetsTheUsage() throws IOException {
        assertFails("No answer from a broker", command("status --url 127.0.0.1:" + Ports.reserve()));
        assertFails("not its Kafka port", command("status --url " + broker.address()));
        assertFails(
                "Line 1 is not UTF-8",
                command(
                        "produce " + topic + " -f",
                        Files.writeString(home.resolve("wide.txt"), "a\n", UTF_16)
                                .toString()));
        assertFails("An offset belongs to one partition", command("topic delete-records " + topic + " --before 5"));
        assertFails(
                "Give latest, an offset with -p, or a time",
                command("topic delete-records " + topic + " --before all"));
        ChildProcess misused = start(command("group rewind g"));
        assertThat(misused.awaitExit()).isEqualTo(2);
        assertThat(misused.output()).contains("Usage: millrace group rewind");
    }

    private static void assertFails(String cause, ProcessBuilder command) {
        ChildProcess process = start(command);
        assertThat(process.awaitExit()).isEqualTo(1);
        assertThat(process.output()).hasLineCount(1).startsWith("millrace: ").contains(cause);
    }

    @Test
    @Slow
    void aReaderThatSharesItsGroupSaysSo() {
        run("topic create " + topic + " -p 2");
        var http = new Http(broker);
        http.post("/subscribe", "{\"group_id\": \"%s\", \"topics\": [\"%s\"]}", topic, topic)
                .ok();

        ChildProcess reader = start(command("consume " + topic + " -g " + topic));

        assertThat(reader.awaitSuccess()).isEmpty();
        assertThat(reader.output()).contains("The group has other members");
        http.post("/leave", "{\"group_id\": \"%s\"}", topic).ok();
    }

    private String run(String words, String... more) {
        return start(command(words, more)).awaitSuccess();
    }

    private static ChildProcess start(ProcessBuilder command) {
        return ChildProcess.start("millrace", command);
    }

    private ProcessBuilder command(String words, String... more) {
        var builder = new ProcessBuilder(Checkout.millrace().toString());
        Collections.addAll(builder.command(), words.split(" ", -1));
        Collections.addAll(builder.command(), more);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        builder.environment().put("MILLRACE_URL", broker.httpUrl());
        // The JVM announces these, on a line of its own.
        builder.environment().keySet().removeAll(List.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        return builder;
    }
}
