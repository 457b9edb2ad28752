package io.millrace.compat.ecosystem;

import io.millrace.compat.harness.Checkout;
import io.millrace.compat.harness.ChildProcess;
import java.nio.file.Path;
import java.util.List;

/** A client library, and the program that tells the stories of {@link ClientLibrariesTest} with it. */
enum Library {
    JAVA_2_8,
    JAVA_3_9,
    JAVA_4_4,
    CONFLUENT_KAFKA,
    KAFKA_PYTHON,
    KAFKAJS;

    private static final Path CACHE = Checkout.root().resolve(".cache");
    private static final Path SCRIPTS = Jvm.TARGET.resolve("test-classes/ecosystem");

    List<String> codecs() {
        return this == KAFKAJS ? List.of("none", "gzip") : List.of("none", "gzip", "snappy", "lz4", "zstd");
    }

    /** Runs the program to a successful end and returns the lines it printed. */
    List<String> run(List<String> args) {
        ProcessBuilder builder = switch (this) {
            case JAVA_2_8 -> java(Jvm.withKafka("2.8.2"), "2.8.2");
            case JAVA_3_9 -> java(Jvm.withKafka("3.9.1"), "3.9.1");
            case JAVA_4_4 -> java(Jvm.withKafka(), "4.4.0");
            case CONFLUENT_KAFKA -> python("with_confluent_kafka.py");
            case KAFKA_PYTHON -> python("with_kafka_python.py");
            case KAFKAJS -> node("with_kafkajs.js");
        };
        builder.command().addAll(args);
        return ChildProcess.start(name(), builder).awaitSuccess().lines().toList();
    }

    private static ProcessBuilder java(Jvm jvm, String release) {
        ProcessBuilder builder = jvm.command(WithJavaClient.class.getName());
        builder.command().add(release);
        return builder;
    }

    static ProcessBuilder python(String script) {
        return fetched(CACHE.resolve("python/bin/python").toString(), script);
    }

    private static ProcessBuilder node(String script) {
        ProcessBuilder builder = fetched("node", script);
        builder.environment()
                .put("NODE_PATH", CACHE.resolve("node/node_modules").toString());
        return builder;
    }

    private static ProcessBuilder fetched(String interpreter, String script) {
        var fetch =
                new ProcessBuilder(Checkout.root().resolve("bin/fetch-clients").toString());
        ChildProcess.start("fetch-clients", fetch).awaitSuccess();
        return new ProcessBuilder(interpreter, SCRIPTS.resolve(script).toString());
    }
}
