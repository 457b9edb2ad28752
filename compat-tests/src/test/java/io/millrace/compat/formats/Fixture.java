package io.millrace.compat.formats;

import static io.millrace.compat.harness.Patience.get;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.Cluster;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What some release left behind, as a zip file: a folder for each broker's data directory and, for a cluster, the file
 * {@code etcd}, which has etcd's revision and then a line for each key, with its value in Base64.
 */
record Fixture(String name) {
    private static final String ETCD = "etcd";
    private static final String BUCKET = "/bucket";
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Path file() {
        return Checkout.root().resolve("compat-tests/src/test/resources/formats/" + name + ".zip");
    }

    /** The brokers must be down. */
    void save(Cluster cluster) throws IOException {
        Files.createDirectories(file().getParent());
        if (Files.exists(file()))
            throw new IOException(file() + " exists, and a fixture never changes. Choose another name.");
        try (FileSystem zip = FileSystems.newFileSystem(file(), Map.of("create", true))) {
            for (Broker broker : cluster.brokers()) copy(broker.dataDir(), zip.getPath("/" + broker.id()));
            if (cluster.brokers().size() > 1) Files.write(zip.getPath(ETCD), dump(cluster));
        }
    }

    /** Fills the directories, and the etcd, of a cluster that has not run. */
    void load(Cluster cluster) throws IOException {
        loadDisks(cluster);
        if (cluster.brokers().size() == 1) return;
        try (FileSystem zip = FileSystems.newFileSystem(file())) {
            List<String> lines = Files.readAllLines(zip.getPath(ETCD));
            // Each key must be newer than all that the brokers have seen, or they would take this for a rollback.
            long revision = 0;
            while (revision < Long.parseLong(lines.get(0))) revision = put(cluster, lines.get(1));
            for (String line : lines.subList(1, lines.size())) put(cluster, line);
        }
    }

    void saveBucket(Path bucket) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file())) {
            copy(bucket, zip.getPath(BUCKET));
        }
    }

    void loadBucket(Path bucket) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file())) {
            copy(zip.getPath(BUCKET), bucket);
        }
    }

    void loadDisks(Cluster cluster) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file())) {
            for (Broker broker : cluster.brokers()) copy(zip.getPath("/" + broker.id()), broker.dataDir());
        }
    }

    /** Takes a key, a space and a value, and returns the revision. */
    private static long put(Cluster cluster, String line) throws IOException {
        int space = line.lastIndexOf(' ');
        return call(
                        cluster,
                        "put",
                        Map.of("key", line.substring(0, space).getBytes(UTF_8), "value", line.substring(space + 1)))
                .at("/header/revision")
                .asLong();
    }

    private static List<String> dump(Cluster cluster) throws IOException {
        JsonNode reply = call(cluster, "range", Map.of("key", "/".getBytes(UTF_8), "range_end", "0".getBytes(UTF_8)));
        List<String> lines =
                new ArrayList<>(List.of(reply.at("/header/revision").asText()));
        for (JsonNode key : reply.get("kvs")) {
            if (!key.has("lease"))
                lines.add(new String(key.get("key").binaryValue(), UTF_8) + " "
                        + key.get("value").asText());
        }
        return lines;
    }

    /** Through etcd's JSON gateway, so that no code of Millrace's comes between a fixture and etcd. */
    private static JsonNode call(Cluster cluster, String method, Map<String, ?> body) throws IOException {
        var request = HttpRequest.newBuilder(cluster.etcd().endpoints().get(0).resolve("/v3/kv/" + method))
                .POST(BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)));
        var reply = get(HTTP.sendAsync(request.build(), BodyHandlers.ofString()));
        if (reply.statusCode() != 200) throw new IOException("etcd answered " + reply.body());
        return JSON.readTree(reply.body());
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> tree = Files.walk(from)) {
            for (Path path : tree.toList()) {
                Path target = to.resolve(from.relativize(path).toString());
                if (Files.isDirectory(path)) Files.createDirectories(target);
                else Files.copy(path, target);
            }
        }
    }
}
