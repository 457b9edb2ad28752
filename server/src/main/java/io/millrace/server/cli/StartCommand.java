package io.millrace.server.cli;

import static java.util.stream.Collectors.joining;

import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.log.batch.Codec;
import io.millrace.log.batch.NativeCodecs;
import io.millrace.server.broker.Broker;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.RemoteSettings;
import io.millrace.server.config.SecurityProtocol;
import io.millrace.server.config.view.TopicDefaults;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "start", description = "Runs one broker in the foreground, until Ctrl-C or SIGTERM.")
final class StartCommand implements Callable<Integer> {
    /** In the first line that a broker prints once it serves. */
    static final String READY = " is listening on ";

    /** Testcontainers waits for these words of Kafka's. */
    private static final String RUNNING = "Transitioning from RECOVERY to RUNNING";

    @Mixin
    private SettingsOptions settings = new SettingsOptions();

    @Override
    public Integer call() throws InterruptedException {
        BrokerConfig config = StartChecks.configOf(settings.read());
        try (var signals = new StopSignals()) {
            Broker broker = Broker.start(config, Optional.of(LogbackLevels.ofProcess()));
            signals.stopWith(broker::close);
            // Not sooner, so that a refused start prints nothing but its reason.
            config.warning().ifPresent(LoggerFactory.getLogger(BrokerConfig.class)::warn);
            new TopicDefaults(config).syncWarning().ifPresent(LoggerFactory.getLogger(BrokerConfig.class)::warn);
            RemoteSettings.warning(config).ifPresent(LoggerFactory.getLogger(BrokerConfig.class)::warn);
            settings.warning().ifPresent(LoggerFactory.getLogger(BrokerConfig.class)::warn);
            announce(config, broker.endpoints(), broker.httpUrl());
            if (settings.fromEnv()) System.out.println(RUNNING);
            // Not sooner, so that the broker serves without waiting for them.
            NativeCodecs.load().forEach(StartCommand::reportUnusable);
            Optional<String> failure = broker.awaitStop();
            return failure.map(Millrace::fail).orElse(0);
        }
    }

    static String commandsToTry(String bootstrap) {
        return "Try it with any Kafka client, for example:\n"
                + "  echo hello | kcat -b " + bootstrap + " -P -t greetings\n"
                + "  kafka-console-consumer.sh --bootstrap-server " + bootstrap + " --topic greetings --from-beginning";
    }

    static String curlToTry(String url) {
        return "Or over HTTP, at " + url + ":\n" + "  curl " + url
                + "/produce -d '{\"topic\": \"greetings\", \"value\": \"hello\"}'";
    }

    private static void reportUnusable(Codec codec, Throwable cause) {
        LoggerFactory.getLogger(Codec.class)
                .error(
                        "The {} codec cannot load its native library, so batches compressed with it cannot be taken or compacted: {}."
                                + " The library is unpacked into {}, which must be writable and not mounted noexec. To use another directory, add -Djava.io.tmpdir=DIR to MILLRACE_OPTS",
                        codec.name().toLowerCase(Locale.ROOT),
                        cause.toString().replace('\n', ' '),
                        System.getProperty("java.io.tmpdir"));
    }

    private static void announce(BrokerConfig config, List<Endpoint> endpoints, Optional<String> httpUrl) {
        String addresses = endpoints.stream()
                .map(endpoint -> endpoint.listenerName() + "://" + endpoint.address())
                .collect(joining(", "));
        System.out.println("Millrace " + Millrace.version() + ", node " + config.nodeId() + "," + READY + addresses
                + "\nIts data is in "
                + config.logDirs().stream().map(Path::toString).collect(joining(", ")) + "\n"
                + commandsToTry(endpoints.get(0).address())
                + httpUrl.map(url -> "\n" + curlToTry(url)).orElse("")
                + (config.listeners().stream().allMatch(listener -> listener.protocol() == SecurityProtocol.PLAINTEXT)
                        ? ""
                        : "\nWhere a listener has TLS or a login, add your client's settings for them."));
    }
}
