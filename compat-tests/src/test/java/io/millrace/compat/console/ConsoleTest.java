package io.millrace.compat.console;

import static io.millrace.compat.harness.Patience.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Security;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import io.millrace.compat.http.Http;
import java.io.IOException;
import java.net.URLEncoder;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** The console as a person uses it, in a real browser. */
@CompatTest
@Slow
@MillraceOnly("Kafka has no console")
@TestMethodOrder(OrderAnnotation.class)
class ConsoleTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)><b>&amp;</b>";
    private static final String OFFSETS = ".records td:first-child";
    private static final String FIRST_ROW = "tbody tr:first-child td:first-child";

    private static Cluster cluster;
    private static Clients clients;
    private static KafkaProducer<String, String> producer;
    private static Browser browser;
    private static String origin;
    private static long startMs;

    @BeforeAll
    static void start() {
        startMs = Instant.now().getEpochSecond() * 1000 - 3_600_000;
        cluster = Cluster.ofSize(1)
                .set("offsets.topic.num.partitions", 1)
                .set("transaction.state.log.num.partitions", 1)
                .start();
        clients = cluster.clients();
        producer = clients.producer(Map.of());
        origin = cluster.broker(1).httpUrl();
        browser = new Browser();
        // What the browser's own start page asked for is not the console's doing.
        browser.open("about:blank");
        browser.takeRequests();
        browser.takeErrors();
    }

    @AfterAll
    static void stop() {
        if (browser != null) browser.close();
        if (producer != null) producer.close();
        if (cluster != null) cluster.close();
    }

    @AfterEach
    void nothingLeftTheOriginAndNoScriptFailed() {
        assertThat(browser.takeRequests())
                .filteredOn(url -> !url.startsWith("data:") && !url.startsWith("blob:"))
                .isNotEmpty()
                .allMatch(url -> url.startsWith(origin + "/"));
        assertThat(browser.takeErrors())
                .as("only API calls may fail")
                .allMatch(error -> error.contains("Failed to load resource") && !error.contains("/console/"));
    }

    @Test
    void theOverviewShowsHealthAndLiveTraffic() {
        Topic topic = clients.createTopic(1, Map.of());
        open("");
        browser.awaitTexts("#health", "Healthy");
        browser.awaitPart(".stats div", "Brokers live1 of 1");
        browser.awaitPart("td", cluster.broker(1).address());
        browser.awaitPart("h2", "Offline partitions");
        eventually().untilAsserted(() -> {
            send(topic, 0, 0, 10);
            assertThat(browser.texts(".latest").subList(0, 2)).allMatch(rate -> rate.matches("[1-9].*"));
            assertThat(browser.texts(".card:has(.line)")).hasSize(6);
            assertThat(browser.texts(FIRST_ROW)).first().isEqualTo(topic.name());
        });
    }

    @Test
    void theBalanceShowsBrokersAndWhatWasPlacedByHand() {
        clients.createTopic(new NewTopic("by-hand", Map.of(0, List.of(1))));
        open("balance");
        browser.awaitPart(".stats div", "Replicas off even0%");
        browser.awaitPart("td", "live");
        browser.awaitPart("td a", "by-hand");
        browser.awaitPart(".foot", "Nothing is being moved.");
    }

    @Test
    void aTopicIsCreatedAndARecordSent() {
        open("topics");
        browser.press("Create topic");
        browser.type("[name=name]", "created");
        browser.type("[name=partitions]", "3");
        browser.type("[name=replication_factor]", "2");
        browser.type("[name=config]", "retention.ms = 86400000\n");
        browser.press("Create");
        browser.awaitPart("dialog .error", "broker");
        browser.awaitTexts("label:has([aria-invalid])", "Replication factor");
        browser.type("[name=replication_factor]", "1");
        browser.press("Create");
        browser.awaitTexts("h1", "created");
        browser.awaitPart(".heading p", "retention.ms=86400000");
        browser.awaitTexts("tbody td:first-child a", "0", "1", "2");

        browser.press("Send record");
        browser.type("[name=key]", "ada");
        browser.type("[name=value]", "thé");
        browser.type("[name=headers]", "v=a=b");
        browser.type("[name=partition]", "2");
        browser.press("Send");
        browser.awaitTexts(".outcome", "Stored in partition 2 at offset 0.");
        // However soon or late a second press comes.
        browser.run("document.querySelector('dialog .primary').click()");
        browser.awaitTexts("dialog .primary:disabled", "Send");
        var stored =
                clients.readAll(new Topic("created", clients.describe("created").topicId(), 3));
        assertThat(stored).singleElement().satisfies(record -> {
            assertThat(List.of(record.key(), record.value())).containsExactly("ada", "thé");
            assertThat(record.headers().lastHeader("v").value()).asString(UTF_8).isEqualTo("a=b");
        });

        browser.press("Close");
        browser.press("Topics");
        browser.type("[type=search]", "CREATED");
        browser.awaitTexts("tbody td:is(:first-child, :nth-child(3), :nth-child(5))", "created", "3", "1");
    }

    @Test
    void recordsAreSoughtSearchedAndTailedInAllPartitions() {
        Topic topic = clients.createTopic(2, Map.of());
        send(topic, 0, 0, 250);
        send(topic, 1, 248, 250);
        open("records?topic=" + topic.name());
        browser.awaitTexts("tbody tr:nth-child(-n+3) td:first-child", "0:249", "1:1", "0:248");

        browser.type("[name=partition]", "0");
        browser.type("[name=offset]", "120");
        browser.press("Search");
        browser.awaitTexts(OFFSETS, numbers(120, 220));
        browser.press("Next page");
        browser.awaitTexts(OFFSETS, numbers(220, 250));
        browser.reload();
        browser.awaitTexts(OFFSETS, numbers(220, 250));
        browser.back();
        browser.awaitTexts(OFFSETS, numbers(120, 220));

        open("records?topic=" + topic.name());
        // How a date is typed depends on the locale.
        browser.run(
                "const at = arguments[0]; document.querySelector('[name=from]').valueAsNumber = at - new Date(at).getTimezoneOffset() * 60000",
                startMs + 248_000);
        browser.press("Search");
        browser.awaitTexts(OFFSETS, "0:248", "1:0", "0:249", "1:1");
        assertThat(browser.run("return decodeURIComponent(location.hash)").asText())
                .as("a link names the zone")
                .containsPattern("from=[-0-9T:.]+Z");
        browser.reload();
        browser.press("Search");
        browser.awaitTexts(OFFSETS, "0:248", "1:0", "0:249", "1:1");

        open("records?to=" + Instant.ofEpochMilli(startMs + 249_000) + "&topic=" + topic.name());
        browser.type("[name=contains]", "key-25");
        browser.press("Search");
        browser.awaitTexts(OFFSETS, "0:25");
        browser.awaitTexts(".foot span", "1 record found in 252 searched. That is the end.");
        browser.press("Live tail");
        browser.awaitPart(".foot", "Live");
        send(topic, 1, 250, 252);
        browser.awaitTexts(OFFSETS, "1:3", "1:2", "0:25");
        browser.press("Live tail");
        browser.awaitPart(".foot", "Stopped");

        browser.type("[name=topic]", "absent");
        browser.press("Search");
        browser.awaitPart(".error", "absent");
    }

    @Test
    void aSearchIsStoppedAndContinued() {
        Topic topic = clients.createTopic(1, Map.of());
        send(topic, 0, 0, 3);
        open("records");
        browser.run(
                "window.realFetch = fetch; window.fetch = (url, options) => url.endsWith('search') ? new Promise(() => {}) : realFetch(url, options)");
        browser.type("[name=topic]", topic.name());
        browser.press("Search");
        browser.press("Stop");
        browser.awaitPart(".foot", "Stopped at 0.0%");
        browser.run("window.fetch = realFetch");
        browser.press("Continue");
        browser.awaitTexts(OFFSETS, "0:2", "0:1", "0:0");
    }

    @Test
    void aRecordHasALinkAndIsFoldedDownloadedAndSentAgain() throws IOException {
        Topic topic = clients.createTopic(1, Map.of());
        new Http(cluster.broker(1)).post("/produce", """
  {'topic':'%s','records':[{'key':'k','value':{'id':12345678901234567890,'a':{'b':{'c':1}}}},{'key':'k','value':null},
  {'key':'/w==','key_encoding':'base64','value':'/wDA','value_encoding':'base64','headers':{'h':'v'}}]}""", topic.name()).ok();
        open("records?order=oldest&topic=" + topic.name());
        browser.awaitTexts("summary .badge", "tombstone", "binary, as base64");
        browser.press("0:0");
        browser.awaitPart(".json div", "\"id\": 12345678901234567890");
        browser.awaitTexts(".json:not([open]) > summary", "\"b\": { 1 field }");

        open("record?partition=0&offset=2&topic=" + topic.name());
        browser.press("Download value");
        assertThat(browser.download(topic.name() + "-0-2.bin")).hasBinaryContent(new byte[] {-1, 0, -64});
        browser.press("Send again");
        browser.press("Send");
        browser.press("partition 0 at offset 3");
        browser.awaitTexts("h1", "Offset 3 of " + topic.name() + "-0");
        browser.awaitTexts(".record dd", "binary, as base64 /w==", "binary, as base64 /wDA", "v");

        open("keys?partition=0&topic=" + topic.name());
        browser.awaitTexts("td .meter", "50.0%", "50.0%");
        browser.click("td a:has(.badge)");
        browser.awaitTexts(OFFSETS, "0:3", "0:2");
    }

    @Test
    void whatDestroysRecordsSaysWhatWillGoAndAsksFirst() {
        Topic topic = clients.createTopic(1, Map.of());
        send(topic, 0, 0, 10);
        open("topic?name=" + topic.name());
        browser.press("Add partitions");
        browser.type("[name=count]", "2");
        browser.press("Add");
        browser.awaitPart(".stats div", "Partitions2");

        browser.press("Delete records");
        browser.press("All");
        browser.press("Preview");
        browser.awaitPart("dialog p", "10 records in 2 partitions will be deleted.");
        send(topic, 0, 10, 13);
        browser.press("Delete");
        browser.awaitPart(".stats div", "Offsets3");

        browser.press("Settings");
        browser.type("[type=search]", "retention.ms");
        browser.click("tr[data-key='row retention.ms'] button");
        browser.type("[name=value]", "60000");
        browser.press("Save");
        browser.awaitPart("dialog p", "3 of the topic's 3 offsets are that old now.");
        assertThat(new Http(cluster.broker(1))
                        .get("/topics/" + topic.name())
                        .ok()
                        .get("config"))
                .isEmpty();
        browser.press("Change and delete");
        browser.awaitTexts("tbody tr:first-child td:nth-child(-n+3)", "retention.ms", "60000", "this topic");

        browser.back();
        browser.press("Delete");
        browser.type("[name=name]", "another");
        browser.press("Delete");
        browser.awaitPart("dialog .error", "Nothing was deleted");
        browser.type("[name=name]", topic.name());
        browser.press("Delete");
        browser.awaitTexts("h1", "Topics");
        assertThat(topicNames()).doesNotContain(topic.name());
    }

    @Test
    void sendingToATopicThatWasDeletedElsewhereDoesNotCreateIt() {
        Topic topic = clients.createTopic(1, Map.of());
        open("topic?name=" + topic.name());
        browser.press("Send record");
        Patience.get(clients.admin().deleteTopics(List.of(topic.name())).all());
        browser.press("Send");
        browser.awaitPart("dialog .error", "No such topic");
        assertThat(topicNames()).doesNotContain(topic.name());
    }

    @Test
    void aRewindAppliesWhatWasPreviewedAndOffsetsAreNotCalledRecords() {
        Topic topic = clients.createTopic(2, Map.of());
        try (var transactional = clients.producer(Map.of("transactional.id", "preview"))) {
            transactional.initTransactions();
            transactional.beginTransaction();
            for (int n = 0; n < 4; n++)
                Patience.get(transactional.send(new ProducerRecord<>(topic.name(), 1, "k", "v")));
            transactional.commitTransaction();
        }
        Patience.get(clients.admin()
                .alterConsumerGroupOffsets("skipper", Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                .all());
        open("topic?name=" + topic.name());
        browser.awaitPart(".stats div", "Offsets5");
        assertThat(browser.texts(".stats dt")).doesNotContain("Records");

        open("group?id=skipper");
        browser.press("Rewind");
        browser.press("The end");
        browser.press("Preview");
        browser.awaitPart("dialog p", "read 0 records again and skip 4.");
        send(topic, 0, 0, 7);
        browser.press("Rewind");
        browser.awaitPart(".stats div", "Lag7");

        browser.press("Delete");
        browser.awaitPart("dialog p", "Its offsets in 2 partitions of " + topic.name());
        browser.press("Delete");
        browser.awaitTexts("h1", "Groups");
        assertThat(new Http(cluster.broker(1)).get("/groups/skipper").status()).isEqualTo(404);
    }

    @Test
    void backAndReloadKeepTheFilterTheOrderThePageAndTheScroll() {
        Patience.get(clients.admin()
                .createTopics(IntStream.range(100, 160)
                        .mapToObj(n -> new NewTopic("kept-" + n, 1, (short) 1))
                        .toList())
                .all());
        open("topics");
        browser.type("[type=search]", "kept");
        browser.press("Size");
        browser.awaitPart(".foot", "1–25 of 60");
        browser.press("Next");
        browser.awaitTexts(FIRST_ROW, "kept-125");
        browser.run("scrollTo(0, 120)");
        browser.press("kept-130");
        browser.awaitTexts("h1", "kept-130");
        for (Runnable comeBack : List.<Runnable>of(browser::back, browser::reload)) {
            comeBack.run();
            browser.awaitTexts(FIRST_ROW, "kept-125");
            browser.awaitTexts("th[aria-sort]", "Size");
            eventually().until(() -> browser.run("return scrollY").asInt() == 120);
        }
    }

    @Test
    void focusStaysOnAControlWhoseRowChangesAndMoves() {
        Topic topic = clients.createTopic(3, Map.of());
        send(topic, 0, 0, 1);
        open("topic?name=" + topic.name());
        browser.awaitTexts("tbody td:first-child a", "0", "1", "2");
        browser.run("(window.focused = document.querySelector('tr:last-child td a')).focus()");
        send(topic, 2, 0, 100);
        browser.awaitTexts(FIRST_ROW, "2hot");
        assertThat(browser.run("return document.activeElement === focused && focused.textContent")
                        .asText())
                .isEqualTo("2");
    }

    @Test
    void aQueueShowsItsJobsAndIsRedrivenOnlyOnceConfirmed() {
        var http = new Http(cluster.broker(1));
        Topic jobs = clients.createTopic(1, Map.of());
        send(jobs, 0, 0, 5);
        clients.createTopic(
                new NewTopic("dlq.jobs", 1, (short) 1).configs(Map.of("errors.deadletterqueue.group.enable", "true")));
        http.post("/queues/workers/config", "{'config':{'errors.deadletterqueue.topic.name':'dlq.jobs'}}")
                .ok();
        JsonNode job = eventually()
                .until(
                        () -> http.post("/receive", "{'group_id':'workers','topic':'%s'}", jobs.name())
                                .ok()
                                .at("/records/0"),
                        JsonNode::isObject);
        http.post("/ack", "{'receipt':%s,'action':'reject'}", job.get("receipt"))
                .ok();

        open("queues");
        browser.awaitTexts("tbody td:not(:last-child)", "workers", jobs.name(), "4", "0", "0", "1");
        browser.awaitPart("td:last-child", " min");
        browser.press("workers");
        browser.click(".card:last-child td a");
        browser.awaitTexts(".record dd", "key-0", "value-0");
        browser.back();
        browser.press("Redrive");
        browser.awaitPart("dialog p", "Every other group that reads the topic gets it too.");
        assertThat(clients.endOffsets(jobs)).containsValue(5L);
        browser.press("Redrive");
        browser.awaitPart(".outcome", "Sent back 1 job.");
        browser.awaitPart(".stats div", "Waiting5");
    }

    @Test
    void everyViewFitsAPhone() {
        Topic topic = clients.createTopic(new NewTopic("a.long.name.".repeat(8), 2, (short) 1));
        send(topic, 0, 0, 3);
        Patience.get(clients.admin()
                .alterConsumerGroupOffsets(topic.name(), Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                .all());
        browser.emulateWidth(375);
        try {
            open("");
            for (String view : List.of(
                    "",
                    "topics",
                    "topic?name=%s",
                    "topic-settings?name=%s",
                    "records?topic=%s",
                    "keys?topic=%s",
                    "groups",
                    "group?id=%s",
                    "balance",
                    "broker-settings?id=1")) {
                browser.run(
                        "document.querySelector('main').replaceChildren(); location.hash = arguments[0]",
                        "#/" + view.replace("%s", topic.name()) + (view.isEmpty() ? "?" : ""));
                eventually()
                        .untilAsserted(() -> assertThat(browser.texts("main td, .foot span:not(.contents[hidden] *)"))
                                .as(view)
                                .hasSizeGreaterThan(2)
                                .doesNotContain("Loading…"));
                assertThat(
                                browser.run(
                                        "return [document.documentElement, ...document.querySelectorAll('.scroll')].map(box => box.scrollWidth - box.clientWidth)"))
                        .as("how far #/%s overflows", view)
                        .allMatch(pixels -> pixels.asInt() == 0);
            }
        } finally {
            browser.emulateWidth(0);
        }
    }

    @Test
    void aGroupShowsItsLagAndIsRewoundOnlyOnceConfirmed() {
        Topic topic = clients.createTopic(1, Map.of());
        send(topic, 0, 0, 50);
        try (var consumer = clients.consumer(Map.of("group.id", "billing", "client.id", "clerk"))) {
            consumer.subscribe(List.of(topic.name()));
            Clients.poll(consumer, 50);
            consumer.commitSync(Map.of(topic.partition(0), new OffsetAndMetadata(30)));
            open("groups");
            browser.press("billing");
            browser.awaitPart(".stats div", "Lag20");
            browser.awaitPart("td", "clerk");
            browser.awaitTexts(".latest", "20");

            browser.press("Rewind");
            browser.press("Preview");
            browser.awaitPart("dialog p", "read 30 records again and skip 0");
            browser.press("Rewind");
            browser.awaitPart("dialog .error", "The group has members");
            browser.press("Close");
        }
        browser.press("Rewind");
        browser.press("An offset");
        browser.type("[name=partition]", "0");
        browser.type("[name=offset]", "5");
        browser.press("Preview");
        browser.awaitTexts("dialog td", topic.name() + "-0", "30", "5");
        assertThat(committed("billing", topic)).isEqualTo(30);
        browser.press("Rewind");
        browser.awaitPart(".stats div", "Lag45");
        assertThat(committed("billing", topic)).isEqualTo(5);
    }

    @Test
    void aLinkIsCreatedVerifiedAndEndedOnlyOnceConfirmed() {
        try (var source = Cluster.ofSize(1).secured(Security.saslPlaintext()).start()) {
            for (String name : List.of("copy-a", "copy-b", "copy-c"))
                source.clients().fill(source.clients().createTopic(new NewTopic(name, 2, (short) 1)), 10);
            createLink(source);
            browser.awaitPart(".stats div", "StateCaught up");
            browser.awaitTexts(".meter span", "100.0% of 30 offsets");
            assertThat(browser.run("""
                            return [document.documentElement.outerHTML, location.href, document.cookie,
                              [...document.querySelectorAll('input, textarea')].map(control => control.value),
                              {...localStorage}, {...sessionStorage}, history.state]""").toString()).doesNotContain(Security.passwordOf(Security.ADMIN));
            browser.press("Verify");
            browser.press("Verify");
            browser.awaitPart(".outcome", "The copy is the same as the source, in 6 partitions");
            browser.press("Close");

            browser.press("copy-a");
            browser.awaitTexts("main .notices li", "This is a read-only copy, made by the link old.");
            assertThat(browser.texts("main > .heading button")).containsExactly("Delete");
            browser.press("old");
            browser.press("Promote");
            browser.type("[name=topics]", "copy-a");
            browser.type("[name=still]", "1");
            browser.press("Promote");
            browser.awaitPart("dialog p", "Now writable: copy-a.");
            browser.press("Close");
            browser.press("copy-a");
            browser.awaitTexts("main > .heading .primary", "Send record");

            source.broker(1).kill();
            browser.press("Links");
            browser.awaitTexts(
                    "tbody td:is(:nth-child(2), :nth-child(6), :nth-child(7))", "Problem", "unknown", "unknown");
            browser.press("old");
            browser.awaitPart("main .notices .bad", "The source");
            browser.awaitPart(".meter span", "Unknown");
            browser.press("Promote");
            browser.press("Promote");
            browser.awaitPart("dialog .bad", "The source");
            browser.press("Close");
            browser.press("Fail over");
            browser.awaitPart("dialog .warn", "behind when last known");
            browser.type("[name=topics]", "copy-b");
            browser.press("Fail over");
            browser.awaitPart("dialog p", "Now writable: copy-b.");
            browser.press("Close");

            browser.press("Delete");
            browser.awaitTexts("dialog h2", "Delete old?");
            assertThat(new Http(cluster.broker(1)).get("/links").ok().get("links"))
                    .hasSize(1);
            browser.press("Delete");
            browser.awaitPart("dialog p", "Now writable: copy-c.");
            browser.awaitPart(".foot", "No links yet");
        }
    }

    private static void createLink(Cluster source) {
        String password = Security.passwordOf(Security.ADMIN);
        open("links");
        browser.press("Create link");
        browser.type("[name=name]", "old");
        browser.type("[name=from]", source.bootstrap());
        browser.type("[name=source_config]", password);
        browser.press("Check the source");
        browser.awaitTexts("dialog .error", "Write each client setting as name=value.");
        browser.type(
                "[name=source_config]",
                "# The old cluster\nsecurity.protocol=SASL_PLAINTEXT\nsasl.mechanism = PLAIN\nsasl.jaas.config="
                        + Security.jaas("PLAIN", Security.ADMIN, password).replace(" required ", " required \\\n  "));
        browser.press("Check the source");
        browser.awaitPart("dialog p", "will copy 3 topics with 6 partitions and 30 offsets");
        assertThat(Patience.get(clients.admin().listTopics().names())).doesNotContain("copy-a");
        browser.press("Create");
    }

    @Test
    void markupInRecordsAndNamesStaysText() {
        Topic topic = clients.createTopic(1, Map.of());
        var record = new ProducerRecord<>(topic.name(), MARKUP, MARKUP);
        record.headers().add(MARKUP, MARKUP.getBytes(UTF_8)).add("binary", new byte[] {-1, 0, -64});
        record.headers().add("reversed", ("a" + (char) 0x202e + "bc").getBytes(UTF_8));
        Patience.get(producer.send(record));
        open("records?topic=" + topic.name());
        browser.click("summary");
        browser.awaitTexts(".records dd", MARKUP, MARKUP, MARKUP, "binary, as base64 /wDA", "a\\u202ebc");
        assertThat(browser.texts(".records dt")).contains("Header " + MARKUP);
        assertThat(browser.texts("main img, main b")).isEmpty();

        String group = MARKUP + "?#%+";
        Patience.get(clients.admin()
                .alterConsumerGroupOffsets(group, Map.of(topic.partition(0), new OffsetAndMetadata(0)))
                .all());
        browser.press("Groups");
        browser.press(group);
        browser.awaitPart(".stats div", "Lag1");
        browser.awaitTexts("h1", group);
        assertThat(browser.texts("main img, main b")).isEmpty();

        open("group?id=..");
        browser.awaitPart(".error", "Use the command line");
        open("group?id=" + URLEncoder.encode("<b>absent</b>", UTF_8));
        browser.awaitPart(".error", "<b>absent</b>");
        assertThat(browser.run("try { document.body.innerHTML = '<b></b>' } catch (e) { return e.name }")
                        .asText())
                .as("the page's policy forbids parsing markup")
                .isEqualTo("TypeError");
        assertThat(browser.takeErrors()).anyMatch(error -> error.contains("TrustedHTML"));
    }

    @Test
    @Order(Order.DEFAULT + 1)
    void theHotOneOfTenThousandPartitionsComesFirst() {
        Topic topic = clients.createTopic(10_000, Map.of());
        send(topic, 7654, 0, 90);
        send(topic, 12, 0, 10);
        open("topic?name=" + topic.name());
        browser.awaitTexts("tbody tr:nth-child(-n+2) td:nth-child(-n+2)", "7654hot", "90.0%", "12", "10.0%");
        browser.awaitTexts("rect.hot", "Partition 7654: 90%");
        assertThat(browser.texts("*")).hasSizeLessThan(1000);
        browser.press("Next");
        browser.awaitPart(".foot", "26–50 of 10,000");
        browser.type("[type=search]", "9999");
        browser.awaitTexts("tbody td:first-child a", "9999");
    }

    /** One broker cannot be in these states and still answer, so the page is given the replies. */
    @Test
    void causesAndStaleFiguresAreShownAsSuch() {
        open("topics");
        browser.run("""
                const replies = {
                  brokers: {healthy: false, problems: ['etcd is over its quota.'], warnings: []},
                  topics: {total: 1, topics: [{name: 'orders', offline: null, under_replicated: null, faulty: null}]},
                  'links/old': {state: 'copying', lag: 1, source_offsets: 1e6, seconds_left: 180, notes: ['<b>note</b>'],
                    topics: [{name: 'a', state: 'copying', lag: 1}, {name: 'b', state: 'copying', lag: null}]},
                  'topics/cold': {name: 'cold', tiered: true, operations: [], partitions: [{partition: 0, replicas: [1], isr: [1],
                    tier: {local_bytes: null, remote_bytes: 5e9, upload_lag_bytes: 2000, last_error: '<b>denied</b>'}}]},
                  groups: {complete: false, total: 2, groups: [
                    {group_id: 'a', state: 'Empty', topics: [], lag: 1010, lag_stale: true},
                    {group_id: 'b', state: 'Empty', topics: [], lag: null, lag_stale: true}]},
                };
                window.fetch = async url => Response.json(replies[url.split('?')[0]]);
                """);
        try {
            browser.awaitTexts("#health", "Unhealthy");
            browser.awaitTexts("#notices li", "etcd is over its quota.");
            browser.awaitTexts("tbody td:nth-child(2)", "Unknown");
            browser.press("Groups");
            browser.awaitTexts("tbody td:nth-child(5)", "1,010 (stale)", "unknown");
            browser.awaitPart(".error", "missing from the list");
            browser.run("location.hash = '#/topic?name=cold'");
            browser.awaitTexts(".contents > .stats dd", "–", "5 GB", "2 kB", "–");
            browser.awaitTexts(".contents td .bad", "<b>denied</b>");
            browser.run("location.hash = '#/link?name=old'");
            browser.awaitTexts(".meter span", "99.9% of 1,000,000 offsets");
            browser.awaitPart(".stats div", "Time left3 min");
            browser.awaitTexts("tbody td:is(:first-child, :last-child)", "b", "unknown", "a", "1");
            browser.awaitTexts("main .notices li", "<b>note</b>");
        } finally {
            browser.open("about:blank");
        }
    }

    @Test
    @Order(Order.DEFAULT + 2)
    void aBrokerThatIsGoneIsNotShownAsHealthy() {
        open("groups");
        browser.awaitTexts("#health", "Healthy");
        cluster.broker(1).kill();
        browser.awaitTexts("#health", "Unreachable");
        browser.awaitPart(".error", "The broker does not answer");
    }

    private static void open(String view) {
        browser.open(origin + "/#/" + view);
    }

    /** Record n has the key {@code key-n}, and a time n seconds after the first. */
    private static void send(Topic topic, int partition, int from, int to) {
        IntStream.range(from, to)
                .mapToObj(n -> producer.send(
                        new ProducerRecord<>(topic.name(), partition, startMs + n * 1000L, "key-" + n, "value-" + n)))
                .toList()
                .forEach(Patience::get);
    }

    private static String[] numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(offset -> "0:" + offset).toArray(String[]::new);
    }

    private static Set<String> topicNames() {
        return Patience.get(clients.admin().listTopics().names());
    }

    private static long committed(String group, Topic topic) {
        return Patience.get(clients.admin().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(topic.partition(0))
                .offset();
    }
}
