package io.millrace.server.simulation;

import io.millrace.coordinator.loop.Loop;
import io.millrace.server.broker.BrokerServices;
import io.millrace.server.config.BrokerConfig;
import io.millrace.server.config.DynamicConfig;
import io.millrace.server.security.quota.ClientQuotas;
import io.millrace.wire.api.Api;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** One process's real coordinators, and the real APIs that lead to them. */
final class BrokerApis {
    /** Both a member's session and the time that it has for a rebalance. */
    static final int GROUP_TIMEOUT_MS = 1500;

    /** Limits are small, so that a short run meets them. */
    private static final String SETTINGS = """
            transactional.id.expiration.ms=4000
            default.replication.factor=3
            offsets.topic.num.partitions=1
            group.max.count=100
            group.share.partition.max.unsettled.records=100
            group.max.size=100
            group.max.memory.bytes=1000000000
            group.min.session.timeout.ms=%1$d
            group.max.session.timeout.ms=%1$d
            group.consumer.max.size=100
            group.consumer.min.session.timeout.ms=%1$d
            group.consumer.session.timeout.ms=%1$d
            group.consumer.min.heartbeat.interval.ms=300
            group.consumer.heartbeat.interval.ms=300
            group.consumer.assignment.interval.ms=100
            group.streams.session.timeout.ms=%1$d
            group.streams.heartbeat.interval.ms=300
            group.streams.assignment.interval.ms=100
            group.streams.initial.rebalance.delay.ms=100
            group.streams.num.standby.replicas=1
            """.formatted(GROUP_TIMEOUT_MS);

    private static final List<BrokerConfig> CONFIGS = IntStream.rangeClosed(1, Profile.MAX_BROKERS)
            .mapToObj(nodeId -> BrokerConfig.of((SETTINGS + "node.id=" + nodeId)
                    .lines()
                    .map(line -> line.split("=", 2))
                    .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]))))
            .toList();

    final BrokerConfig config;
    final BrokerServices services;

    private final Loop requestLoop;

    BrokerApis(BrokerProcess process, Random random) {
        requestLoop = process.requestLoop;
        config = CONFIGS.get(process.nodeId - 1);
        var threads = new BrokerServices.Threads(
                process.groupLoop, process.transactionLoop, process::onDisk, process::onDisk, process::client);
        var controls = new BrokerServices.Controls(
                new DynamicConfig(config, process.diskLoop),
                new ClientQuotas(11, Duration.ofSeconds(1), Duration.ofSeconds(11), requestLoop::nowNs),
                Optional.empty());
        services = BrokerServices.of(config, process.node, threads, controls, random);
    }

    /** On the request loop. */
    CompletableFuture<ApiMessage> handle(ApiMessage request, int version) {
        return handle(request, version, OptionalLong.empty());
    }

    @SuppressWarnings("unchecked") // an API's key settles the class of its requests
    private CompletableFuture<ApiMessage> handle(ApiMessage request, int version, OptionalLong connectedNs) {
        if (request instanceof ApiVersionsRequestData) return CompletableFuture.completedFuture(versions());
        for (Api<?, ?> api : services.apis()) {
            if (api.spec().key().id == request.apiKey())
                return ((Api<ApiMessage, ApiMessage>) api)
                        .handle(request, new SimulatedCall((short) version, requestLoop, connectedNs));
        }
        throw new IllegalArgumentException("No simulated broker serves " + ApiKeys.forId(request.apiKey()));
    }

    private ApiMessage versions() {
        var reply = new ApiVersionsResponseData();
        for (Api<?, ?> api : services.apis()) {
            reply.apiKeys()
                    .add(new ApiVersionsResponseData.ApiVersion()
                            .setApiKey(api.spec().key().id)
                            .setMinVersion((short) api.spec().oldestVersion())
                            .setMaxVersion((short) api.spec().newestVersion()));
        }
        return reply;
    }

    void serve(ApiMessage request, int version, Consumer<ApiMessage> onReply) {
        serve(request, version, OptionalLong.empty(), onReply);
    }

    void serve(ApiMessage request, int version, OptionalLong connectedNs, Consumer<ApiMessage> onReply) {
        requestLoop.await(handle(request, version, connectedNs), (reply, failure) -> {
            if (failure != null) throw new IllegalStateException("A broker failed to serve " + request, failure);
            onReply.accept(reply);
        });
    }
}
