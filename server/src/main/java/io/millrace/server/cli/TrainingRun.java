package io.millrace.server.cli;

import io.millrace.coordinator.metadata.record.Endpoint;
import io.millrace.log.batch.BatchBuilder;
import io.millrace.server.broker.Broker;
import io.millrace.wire.peer.PeerConnection;
import io.millrace.wire.server.Transport;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledExecutorService;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.record.internal.MemoryRecords;

/**
 * Starts a throwaway broker, passes a record through it and stops it. bin/millrace runs this once and archives the
 * classes that it loaded, so that every later start maps them instead of parsing them.
 */
public final class TrainingRun {
    private static final String TOPIC = "training";
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final ScheduledExecutorService loop;
    private final CompletableFuture<PeerConnection> connection;

    private TrainingRun(Transport transport, Endpoint broker) {
        loop = transport.nextLoop();
        connection = CompletableFuture.completedFuture(transport.dialer(loop, TOPIC))
                .thenComposeAsync(dialer -> dialer.dial(broker.host(), broker.port()), loop);
    }

    /** Takes a directory to keep the broker's data in. */
    public static void main(String[] args) {
        Millrace.parserFor("start").parseArgs("start", "server.properties", "--override", "node.id=1");
        var config = StartChecks.configOf(Map.of(
                "listeners",
                "PLAINTEXT://127.0.0.1:0",
                "http.listener",
                "http://127.0.0.1:0",
                "log.dirs",
                args[0],
                "process.roles",
                "broker"));
        try (var broker = Broker.start(config);
                var transport = new Transport("training", 1)) {
            new TrainingRun(transport, broker.endpoints().get(0)).passARecord();
            runCommands(broker.httpUrl().orElseThrow());
        }
        System.exit(0);
    }

    private static void runCommands(String url) {
        for (String line : List.of("topic list", "produce " + TOPIC + " hello", "consume " + TOPIC, "status")) {
            String[] words = (line + " --url " + url).split(" ", -1);
            Millrace.parserFor(words).execute(words);
        }
    }

    private void passARecord() {
        call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class);
        call(
                new MetadataRequestData().setTopics(List.of(new MetadataRequestTopic().setName(TOPIC))),
                12,
                MetadataResponseData.class);

        ByteBuffer batch = new BatchBuilder()
                .add(System.currentTimeMillis(), null, ByteBuffer.allocate(1))
                .build();
        var produce = new ProduceRequestData().setAcks((short) -1).setTimeoutMs((int) TIMEOUT.toMillis());
        var records = new PartitionProduceData().setRecords(MemoryRecords.readableRecords(batch));
        produce.topicData().add(new TopicProduceData().setName(TOPIC).setPartitionData(List.of(records)));
        call(produce, 12, ProduceResponseData.class);

        var fetch = new FetchTopic().setTopic(TOPIC).setPartitions(List.of(new FetchPartition()));
        call(new FetchRequestData().setTopics(List.of(fetch)), 12, FetchResponseData.class);
    }

    private void call(ApiMessage request, int version, Class<? extends ApiMessage> replyType) {
        connection
                .thenComposeAsync(
                        open -> open.send(request, (short) version, TIMEOUT, replyType, ApiMessage::apiKey), loop)
                .join();
    }
}
