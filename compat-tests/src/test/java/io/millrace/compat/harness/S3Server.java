package io.millrace.compat.harness;

import static io.millrace.compat.harness.Patience.eventually;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.coordinator.loopback.Ports;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** SeaweedFS on loopback, with one bucket. Its ports and objects outlast the process that serves them. */
public final class S3Server implements AutoCloseable {
    public static final String BUCKET = "millrace";

    private static final String KEY_ID = "millrace";
    private static final String SECRET_KEY = "millrace-secret";
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Path directory = Scratch.directory("s3");
    private final Map<String, Integer> ports = new TreeMap<>();
    private ChildProcess process;

    private S3Server() {
        for (String part : List.of("master", "volume", "filer", "s3")) {
            ports.put(part + ".port", Ports.reserve());
            ports.put(part + ".port.grpc", Ports.reserve());
        }
    }

    /** Returns once it has stored an object, since the first write can take many seconds. */
    public static S3Server start() {
        var server = new S3Server();
        server.launch();
        eventually()
                .ignoreException(UncheckedIOException.class)
                .until(() ->
                        server.askFiler("PUT", "warm-up", "x".repeat(10_000)).statusCode() == 201
                                && server.send(HttpRequest.newBuilder(URI.create(endpoint(server.port()) + "/healthz")))
                                                .statusCode()
                                        == 200);
        return server;
    }

    public int port() {
        return ports.get("s3.port");
    }

    /** Gives the broker this bucket, and keeps the AWS SDK from looking for anything elsewhere. */
    public void serve(Broker broker, String prefix) {
        serve(broker, prefix, port());
    }

    /** The same, through a relay on another loopback port. */
    public void serve(Broker broker, String prefix, int port) {
        broker.environment("AWS_EC2_METADATA_DISABLED", "true")
                .set("remote.log.storage.system.enable", true)
                .set("remote.storage.url", "s3://" + BUCKET + "/" + prefix)
                .set("remote.storage.s3.endpoint", endpoint(port))
                .set("remote.storage.s3.region", "us-east-1")
                .set("remote.storage.s3.access.key.id", KEY_ID)
                .set("remote.storage.s3.secret.access.key", SECRET_KEY);
    }

    /** Starts the process and returns at once. */
    public void launch() {
        Path weed = Checkout.root().resolve(".cache/seaweedfs/bin/weed");
        if (!Files.isExecutable(weed)) throw new IllegalStateException(weed + " is missing. Run bin/fetch-clients.");
        var command = new ProcessBuilder(
                weed.toString(),
                "server",
                "-dir=" + directory,
                "-ip=" + Broker.HOST,
                "-ip.bind=" + Broker.HOST,
                "-master.telemetry=false",
                "-master.electionTimeout=1s",
                "-master.volumeSizeLimitMB=1024",
                "-volume.max=100",
                "-s3",
                "-s3.port.iceberg=0");
        ports.forEach((flag, port) -> command.command().add("-" + flag + "=" + port));
        command.environment()
                .putAll(Map.of(
                        "AWS_ACCESS_KEY_ID",
                        KEY_ID,
                        "AWS_SECRET_ACCESS_KEY",
                        SECRET_KEY,
                        "AWS_EC2_METADATA_DISABLED",
                        "true"));
        process = ChildProcess.start("seaweedfs", command.directory(directory.toFile()));
    }

    public ChildProcess process() {
        return process;
    }

    /** The keys under a prefix that ends in a slash. */
    public List<String> keys(String prefix) {
        HttpResponse<String> reply = askFiler("GET", prefix + "?limit=100000", "");
        List<String> keys = new ArrayList<>();
        if (reply.statusCode() == 404) return keys;
        try {
            for (JsonNode entry : new ObjectMapper().readTree(reply.body()).required("Entries")) {
                String key = entry.get("FullPath").asText().substring(("/buckets/" + BUCKET + "/").length());
                // Go's bit for a directory.
                if ((entry.get("Mode").asLong() & 1L << 31) != 0) keys.addAll(keys(key + "/"));
                else keys.add(key);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return keys;
    }

    /** SIGTERM would take it half a minute. */
    @Override
    public void close() {
        process.kill();
        Scratch.empty(directory);
        // It also listens on these, whatever its settings.
        ports.forEach((flag, port) -> Stream.of("", "-grpc")
                .forEach(kind ->
                        new File("/tmp/seaweedfs-" + flag.split("\\.", 2)[0] + kind + "-" + port + ".sock").delete()));
    }

    private static String endpoint(int port) {
        return "http://" + Broker.HOST + ":" + port;
    }

    /** The filer keeps a bucket as a directory, and needs no signature. */
    private HttpResponse<String> askFiler(String method, String target, String body) {
        return send(HttpRequest.newBuilder(
                        URI.create(endpoint(ports.get("filer.port")) + "/buckets/" + BUCKET + "/" + target))
                .header("Accept", "application/json")
                .method(method, BodyPublishers.ofString(body)));
    }

    private HttpResponse<String> send(HttpRequest.Builder request) {
        try {
            return HTTP.send(request.timeout(Patience.LIMIT).build(), BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
