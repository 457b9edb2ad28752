package io.millrace.compat.console;

import static io.millrace.compat.harness.Patience.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.compat.harness.ChildProcess;
import io.millrace.compat.harness.Patience;
import io.millrace.compat.harness.Scratch;
import io.millrace.coordinator.loopback.Ports;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Headless Chromium, driven over WebDriver by the {@code chromedriver} on the path. */
final class Browser implements AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    /** Each look at the page costs three processes some work. */
    private static final Duration POLL = Duration.ofMillis(150);

    private static final String ELEMENT_ID = "element-6066-11e4-a52e-4f735466cecf";

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final Path downloads = Scratch.directory("downloads");
    private final ChildProcess driver;
    private final String session;

    Browser() {
        this(Scratch.directory("home"));
    }

    /** @param home may hold a {@link CertificateStore}, whose certificate is then shown without asking */
    Browser(Path home) {
        int port = Ports.reserve();
        var command = new ProcessBuilder("chromedriver", "--port=" + port);
        command.environment().put("HOME", home.toString());
        driver = ChildProcess.start("chromedriver", command);
        Map<String, ?> preferences = Map.of(
                "download.default_directory",
                downloads.toString(),
                "profile.content_settings.exceptions.auto_select_certificate",
                Map.of("https://127.0.0.1:*,*", Map.of("setting", Map.of("filters", List.of(Map.of())))));
        eventually().until(() -> driver.output().contains("started successfully"));
        var options = Map.of(
                "goog:chromeOptions", Map.of("args", flags(), "prefs", preferences),
                "goog:loggingPrefs", Map.of("browser", "SEVERE", "performance", "INFO"));
        String sessions = "http://127.0.0.1:" + port + "/session";
        session = sessions + "/"
                + send("POST", sessions, Map.of("capabilities", Map.of("alwaysMatch", options)))
                        .get("sessionId")
                        .asText();
    }

    private static List<String> flags() {
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--host-resolver-rules=MAP *.test 127.0.0.1",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--disable-dev-shm-usage",
                // Over a pipe, the browser ends with the driver, however that one ends.
                "--remote-debugging-pipe",
                "--window-size=1280,1000",
                "--user-data-dir=" + Scratch.directory("chromium")));
        // Chromium refuses to start as root with its sandbox on.
        if (System.getProperty("user.name").equals("root")) flags.add("--no-sandbox");
        return flags;
    }

    void open(String url) {
        post("/url", Map.of("url", "about:blank"));
        post("/url", Map.of("url", url));
    }

    void reload() {
        post("/refresh", Map.of());
    }

    void back() {
        post("/back", Map.of());
    }

    /** As a phone of this width would show the page, or with 0 as the window does. */
    void emulateWidth(int pixels) {
        post(
                "/goog/cdp/execute",
                Map.of(
                        "cmd",
                        "Emulation.setDeviceMetricsOverride",
                        "params",
                        Map.of(
                                "width",
                                pixels,
                                "height",
                                pixels == 0 ? 0 : 800,
                                "deviceScaleFactor",
                                0,
                                "mobile",
                                false)));
    }

    Path download(String name) {
        return eventually().until(() -> downloads.resolve(name), Files::exists);
    }

    /** Clicks the link, button or option with this text, within the open dialog if there is one. */
    void press(String text) {
        String scope = "(//dialog[@open] | /html[not(//dialog[@open])])";
        act(
                "xpath",
                scope + "//*[self::a or self::button or self::option][.='" + text + "'][not(@disabled)]",
                "click",
                Map.of());
    }

    void click(String selector) {
        act("css selector", selector, "click", Map.of());
    }

    void type(String selector, String text) {
        act("css selector", selector, "clear", Map.of());
        act("css selector", selector, "value", Map.of("text", text));
    }

    /** The text of every element that matches. */
    List<String> texts(String selector) {
        return run("return [...document.querySelectorAll(arguments[0])].map(node => node.textContent)", selector)
                .valueStream()
                .map(JsonNode::asText)
                .toList();
    }

    /** Waits until the elements that match have exactly these texts. */
    void awaitTexts(String selector, String... expected) {
        eventually()
                .pollInterval(POLL)
                .untilAsserted(() -> assertThat(texts(selector)).as(selector).containsExactly(expected));
    }

    /** Waits until some element that matches has this within its text. */
    void awaitPart(String selector, String part) {
        eventually()
                .pollInterval(POLL)
                .untilAsserted(() -> assertThat(texts(selector)).as(selector).anyMatch(text -> text.contains(part)));
    }

    JsonNode run(String script, Object... arguments) {
        return post("/execute/sync", Map.of("script", script, "args", List.of(arguments)));
    }

    /** The URLs that pages have asked for since the last call. */
    List<String> takeRequests() {
        return takeLog("performance").stream()
                .map(entry -> parse(entry).get("message"))
                .filter(event -> event.get("method").asText().equals("Network.requestWillBeSent"))
                .map(event -> event.at("/params/request/url").asText())
                .toList();
    }

    /** Uncaught exceptions, policy violations and failed requests since the last call. */
    List<String> takeErrors() {
        return takeLog("browser");
    }

    @Override
    public void close() {
        try (driver) {
            send("DELETE", session, Map.of());
        }
    }

    private List<String> takeLog(String type) {
        return post("/se/log", Map.of("type", type))
                .valueStream()
                .map(entry -> entry.get("message").asText())
                .toList();
    }

    private void act(String strategy, String selector, String action, Map<String, ?> body) {
        eventually().pollInterval(POLL).untilAsserted(() -> {
            String element = post("/element", Map.of("using", strategy, "value", selector))
                    .get(ELEMENT_ID)
                    .asText();
            post("/element/" + element + "/" + action, body);
        });
    }

    private JsonNode post(String command, Map<String, ?> body) {
        return send("POST", session + command, body);
    }

    private JsonNode send(String method, String url, Map<String, ?> body) {
        var request = HttpRequest.newBuilder(URI.create(url))
                .method(method, BodyPublishers.ofString(JSON.valueToTree(body).toString()));
        var response = Patience.get(client.sendAsync(request.build(), BodyHandlers.ofString()));
        JsonNode value = parse(response.body()).get("value");
        // A refusal may only mean that the page is being redrawn or reloaded, so whatever waits tries again.
        if (response.statusCode() != 200)
            throw new AssertionError(value.path("message").asText());
        return value;
    }

    private static JsonNode parse(String text) {
        try {
            return JSON.readTree(text);
        } catch (JsonProcessingException e) {
            throw new AssertionError(text, e);
        }
    }
}
