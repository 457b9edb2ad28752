package io.millrace.compat.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The README's commands, run as they are written but for the port. */
@CompatTest
@MillraceOnly("Kafka has no HTTP API")
class QuickStartTest {
    @Test
    void onOneBroker(Broker broker) throws IOException {
        run(broker);
    }

    static void run(Broker broker) throws IOException {
        String script = (blockUnder("With curl alone") + blockUnder("A queue"))
                .replace(
                        "localhost:8080",
                        "localhost:" + URI.create(broker.httpUrl()).getPort());
        List<JsonNode> replies = ChildProcess.start("curl", new ProcessBuilder("bash", "-ec", script))
                .awaitSuccess()
                .lines()
                .map(Http::parse)
                .toList();

        assertThat(replies).hasSize(7).noneMatch(reply -> reply.has("error"));
        assertThat(replies.get(3).at("/records/0/value").asText()).isEqualTo("{\"item\": \"tea\"}");
        assertThat(replies.get(5).get("lag"))
                .as("the commit was for the record's partition")
                .hasToString("0");
        assertThat(replies.get(4).at("/offsets/orders-" + replies.get(1).get("partition")))
                .hasToString("1");

        assertThat(replies.get(6)).hasToString("{\"acknowledged\":1}");

        var http = new Http(broker);
        http.delete("/groups/packers").ok();
        http.post("/leave", "{'group_id':'billing'}").ok();
        http.delete("/groups/billing").ok();
        http.delete("/topics/orders").ok();
    }

    private static String blockUnder(String heading) throws IOException {
        Matcher block = Pattern.compile("# " + heading + "\n.*?```sh\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Checkout.root().resolve("README.md")));
        assertThat(block.find()).isTrue();
        return block.group(1);
    }
}
