package io.millrace.server.api.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.coordinator.acl.Operation;
import io.millrace.coordinator.loop.ExecutorLoop;
import io.millrace.log.batch.RecordBatch;
import io.millrace.server.common.StrictMaxBytes;
import io.millrace.server.common.TopicRef;
import io.millrace.server.replica.read.FetchParams;
import io.millrace.server.replica.read.FetchRequester;
import io.millrace.server.replica.read.FetchService;
import io.millrace.server.replica.read.PartitionReader;
import io.millrace.server.replica.read.SliceBatches;
import io.millrace.server.security.access.Access;
import io.millrace.server.security.access.ApiGuard;
import io.millrace.server.security.access.BrokerOnlyRequests;
import io.millrace.server.security.access.RequestItems;
import io.millrace.server.security.access.SelfGuardedApi;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.ClientConnection;
import io.millrace.wire.api.RequestContext;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.FetchableTopicResponse;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Fetch. v7 adds sessions, v9 leader epochs, v11 racks, v12 divergence, v13 topic ids, v15 broker epochs. */
public record FetchApi(FetchService service) implements SelfGuardedApi<FetchRequestData, FetchResponseData> {
    private static final RequestItems<FetchRequestData, FetchTopic, FetchResponseData> TOPICS =
            new RequestItems<>(FetchRequestData::topics, FetchApi::refuse);

    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.FETCH, 4, 18);
    }

    @Override
    public ApiGuard<FetchRequestData, FetchResponseData> guard() {
        return (request, version, access, handler) -> {
            // Merging replies would copy the records, so one unauthorized topic fails them all.
            for (FetchTopic topic : request.topics()) {
                Errors denial = PartitionReader.checkTopic(new TopicRef(topic.topic(), topic.topicId()), access);
                if (denial != Errors.NONE) return completedFuture(TOPICS.refuseAll(request, denial));
            }
            return handler.apply(request);
        };
    }

    /** A follower reads what is not yet committed, and its fetch counts as an acknowledgement. */
    @Override
    public Optional<BrokerOnlyRequests<FetchRequestData, FetchResponseData>> brokerForms() {
        return Optional.of(new BrokerOnlyRequests<>(FetchParams::isFromFollower, FetchApi::refuseFollower));
    }

    @Override
    public CompletableFuture<FetchResponseData> handle(
            FetchRequestData request, RequestContext context, Access access) {
        if (FetchParams.isFromFollower(request, context.version())
                && access.checkOnCluster(Operation.CLUSTER_ACTION) != Errors.NONE)
            return completedFuture(refuseFollower(request));
        var requester = new FetchRequester(
                context.client().principal(), context.client().listenerName(), access);
        if (context.isOverQuota()) return completedFuture(service.skip(request, context.version(), requester));
        ClientConnection client = context.client();
        var loop = new ExecutorLoop(client.eventLoop(), failure -> client.disconnect("a fetch failed: " + failure));
        var reply = service.fetch(request, context.version(), requester, loop, context::onAbandoned);
        return StrictMaxBytes.isAskedFor(request)
                ? reply.thenApply(fetched -> cutToHeaders(fetched, request.maxBytes()))
                : reply;
    }

    /** Within a session a request names few of its partitions, so the follower is made to start over and name all. */
    private static FetchResponseData refuseFollower(FetchRequestData request) {
        return request.sessionEpoch() > 0
                ? new FetchResponseData().setErrorCode(Errors.FETCH_SESSION_ID_NOT_FOUND.code())
                : TOPICS.refuseAll(request, Errors.TOPIC_AUTHORIZATION_FAILED);
    }

    private static void refuse(FetchTopic topic, Errors error, FetchResponseData reply) {
        reply.responses()
                .add(new FetchableTopicResponse()
                        .setTopic(topic.topic())
                        .setTopicId(topic.topicId())
                        .setPartitions(topic.partitions().stream()
                                .map(asked -> new PartitionData()
                                        .setPartitionIndex(asked.partition())
                                        .setHighWatermark(-1)
                                        .setRecords(MemoryRecords.EMPTY)
                                        .setErrorCode(error.code()))
                                .toList()));
    }

    /** Leaves only the header of a first batch that is over the limit. */
    private static FetchResponseData cutToHeaders(FetchResponseData reply, int maxBytes) {
        for (var topic : reply.responses()) {
            for (var partition : topic.partitions()) {
                if (partition.records() instanceof SliceBatches batches && batches.sizeInBytes() > maxBytes)
                    partition.setRecords(new SliceBatches(batches.slice(), RecordBatch.HEADER_BYTES));
                else if (partition.records() instanceof MemoryRecords remote
                        && remote.sizeInBytes() > Math.max(maxBytes, RecordBatch.HEADER_BYTES))
                    partition.setRecords(
                            MemoryRecords.readableRecords(remote.buffer().slice(0, RecordBatch.HEADER_BYTES)));
            }
        }
        return reply;
    }
}
