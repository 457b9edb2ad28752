package io.millrace.compat.harness;

import static io.millrace.compat.harness.Patience.eventually;
import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.loopback.Ports;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** A real nginx on loopback, in one process. */
public final class Nginx implements AutoCloseable {
    /** The tests' browser resolves it to loopback. Unlike localhost, it gets no Sec-Fetch headers. */
    public static final String NAME = "millrace.test";

    private final int port = Ports.reserve();
    private final ChildProcess process;

    /** @param lines for the {@code http} block, in which {@code listen 80} stands for a free port */
    public Nginx(String lines) throws IOException {
        Path home = Scratch.directory("nginx");
        String temporary = Stream.of("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
                .map(kind -> kind + "_temp_path " + kind + ";")
                .collect(joining());
        Files.writeString(
                home.resolve("nginx.conf"),
                "daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {} http { access_log off; %s\n%s\n}"
                        .formatted(temporary, lines.replace("listen 80;", "listen " + Broker.HOST + ":" + port + ";")));
        // Debian installs it where only root's path looks.
        process = ChildProcess.start(
                "nginx",
                new ProcessBuilder(
                        "sh",
                        "-c",
                        "PATH=$PATH:/usr/sbin exec nginx -e stderr -p \"$0\" -c nginx.conf",
                        home.toString()));
        eventually().failFast(() -> !process.isAlive()).until(() -> Files.exists(home.resolve("nginx.pid")));
    }

    /** With the guide's own lines, in front of three brokers and under {@code /millrace}. */
    public static Nginx asDocumented(Cluster cluster) throws IOException {
        String guide = Files.readString(Checkout.root().resolve("docs/guides/proxy.md"));
        String lines = guide.split("```nginx", -1)[1].split("```", -1)[0].replace("millrace.example.com", NAME);
        for (Broker broker : cluster.brokers())
            lines = lines.replace(
                    "broker" + broker.id() + ":8080",
                    URI.create(broker.httpUrl()).getAuthority());
        return new Nginx(lines);
    }

    public String url(String host) {
        return "http://" + host + ":" + port;
    }

    @Override
    public void close() {
        process.close();
    }
}
