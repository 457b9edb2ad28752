package io.millrace.compat.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.sasl.IdentityProvider;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The console of a broker with logins and ACLs, over TLS. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no console")
class ConsoleLoginTest {
    private static final Security SECURITY = Security.saslSsl();

    private static IdentityProvider provider;
    private static Cluster cluster;
    private static Browser browser;
    private static String origin;

    @BeforeAll
    static void start() {
        provider = new IdentityProvider(Duration.ofHours(1));
        cluster = Cluster.ofSize(1)
                .secured(SECURITY)
                .configure(broker -> {
                    provider.configure(broker, SECURITY);
                    broker.set("http.listener", broker.httpUrl().replace("http:", "https:"));
                })
                .set("listener.name.http.ssl.client.auth", "requested")
                .set("ssl.principal.mapping.rules", "RULE:^CN=(.*)$/$1/")
                .set("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .set("super.users", "User:admin;User:broker;User:cleo")
                .start();
        for (String name : List.of("orders", "payroll"))
            cluster.clients().fill(cluster.clients().createTopic(new NewTopic(name, 1, (short) 1)), 1);
        origin = cluster.broker(1).httpUrl();
        browser = new Browser(new CertificateStore(SECURITY.authority()).home());
    }

    @AfterAll
    static void stop() {
        if (browser != null) browser.close();
        if (cluster != null) cluster.close();
        provider.close();
    }

    @AfterEach
    void loggingOutForgetsAll() {
        String session =
                browser.run("return Object.values(sessionStorage).join()").asText();
        browser.press("Log out");
        browser.awaitTexts("dialog h2", "Log in");
        assertThat(browser.texts("td")).isEmpty();
        assertThat(browser.run("return sessionStorage.length + localStorage.length")
                        .asInt())
                .isZero();
        String asCopied =
                "return fetch('user', {headers: {Authorization: '%s', 'X-Requested-With': 'test'}}).then(reply => reply.status)";
        assertThat(browser.run(asCopied.formatted(session)).asInt()).isEqualTo(401);
        assertThat(browser.takeErrors()).allMatch(error -> error.contains("Failed to load resource"));
    }

    @Test
    void anAdministratorMakesAUserWhoSeesAndMayDoOnlyWhatWasGranted() {
        browser.open(origin + "/#/access");
        logIn("admin", "wrong");
        browser.awaitPart("dialog .error", "password");
        logIn("admin", Security.passwordOf("admin"));
        browser.awaitTexts("#user span", "admin");
        assertThat(browser.run("return Object.values(sessionStorage).join()").asText())
                .matches("Session [\\w-]+");
        browser.reload();
        browser.press("Add user");
        browser.type("[name=name]", "<b>zoe</b>");
        browser.type("[name=password]", "thé:1");
        browser.press("Save");
        browser.awaitPart("td", "SCRAM-SHA-256, SCRAM-SHA-512");
        for (String topic : List.of("orders", "payroll")) {
            browser.press("Add ACL");
            browser.type("[name=principal]", "User:<b>zoe</b>");
            browser.type("[name=resource_name]", topic);
            browser.press("Add");
            browser.awaitPart("td", "topic " + topic);
        }
        browser.click("tr[data-key*=payroll] button");
        browser.awaitPart("dialog p", "It allows User:<b>zoe</b> to read the topic payroll.");
        browser.press("Remove");
        browser.press("Add quota");
        browser.type("[name=user]", "(default)");
        browser.type("[name=producer_byte_rate]", "50000000");
        browser.press("Save");
        browser.awaitPart("tr", "User (default)producer_byte_rate 50,000,000");
        assertThat(browser.texts("main b")).isEmpty();

        browser.press("Log out");
        logIn("<b>zoe</b>", "thé:1");
        browser.awaitPart(".error", "needs the right DESCRIBE on the cluster");
        browser.awaitTexts("nav a:is([data-needs]):not([hidden])");
        browser.press("Overview");
        browser.awaitTexts("td a", "orders");
        browser.awaitTexts(".error:not(:empty)");
        browser.press("orders");
        browser.awaitTexts("main > .heading :is(button, .button)", "Browse records");
        browser.press("Browse records");
        browser.awaitTexts(".records td:first-child", "0:0");
        browser.type("[name=topic]", "payroll");
        browser.press("Search");
        browser.awaitPart(".error", "needs the right READ on the topic 'payroll'");
    }

    @Test
    void aTokenIsALoginThatOutlastsAReloadAndSoIsACertificate() {
        browser.open(origin + "/#/topics");
        browser.press("Token");
        browser.type("[name=token]", provider.token("admin", IdentityProvider.AUDIENCE, Duration.ofHours(1)));
        browser.press("Log in");
        browser.awaitPart("td", "payroll");
        browser.reload();
        browser.awaitPart("td", "payroll");
        browser.awaitTexts("#user span", "admin");

        var store = new CertificateStore(SECURITY.authority());
        store.add(SECURITY.authority().issue("CN=cleo"));
        try (var certified = new Browser(store.home())) {
            certified.open(origin + "/#/topics");
            certified.awaitPart("td", "payroll");
            certified.awaitTexts("#user > *", "cleo");
        }
    }

    private static void logIn(String user, String password) {
        browser.type("dialog [name=user]", user);
        browser.type("dialog [name=password]", password);
        browser.press("Log in");
    }
}
