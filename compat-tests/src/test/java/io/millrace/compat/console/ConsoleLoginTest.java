package io.millrace.compat.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import org.junit.jupiter.api.Test;

@CompatTest
@Slow
@MillraceOnly("Kafka has no console")
class ConsoleLoginTest {
    @Test
    void theConsoleAsksForAPasswordAndForgetsItAgain() {
        try (var cluster = Cluster.ofSize(1).secured(Security.saslPlaintext()).start();
                var browser = new Browser()) {
            Topic topic = cluster.clients().createTopic(1, Map.of());
            browser.open(cluster.broker(1).httpUrl() + "/#/topics");

            browser.type("[name=user]", "alice");
            browser.type("[name=password]", "wrong");
            browser.press("Log in");
            browser.awaitPart("dialog .error", "password");
            assertThat(browser.texts("td")).doesNotContain(topic.name());

            browser.type("[name=password]", Security.passwordOf("alice"));
            browser.press("Log in");
            browser.awaitPart("td", topic.name());
            browser.awaitTexts("#user span", "alice");
            browser.awaitTexts("#health", "Healthy");

            browser.press("Log out");
            browser.awaitTexts("dialog h2", "Log in");
            assertThat(browser.texts("td")).doesNotContain(topic.name());
            assertThat(browser.takeErrors()).allMatch(error -> error.contains("401"));
        }
    }
}
