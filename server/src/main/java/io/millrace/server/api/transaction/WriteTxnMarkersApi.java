package io.millrace.server.api.transaction;

import io.millrace.coordinator.transaction.PartitionName;
import io.millrace.coordinator.transaction.ProducerIdentity;
import io.millrace.coordinator.transaction.Protocol;
import io.millrace.coordinator.transaction.TransactionMarker;
import io.millrace.log.batch.Marker;
import io.millrace.server.transaction.LocalMarkers;
import io.millrace.wire.api.Api;
import io.millrace.wire.api.ApiSpec;
import io.millrace.wire.api.Call;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarker;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData.WritableTxnMarkerTopic;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerPartitionResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerResult;
import org.apache.kafka.common.message.WriteTxnMarkersResponseData.WritableTxnMarkerTopicResult;
import org.apache.kafka.common.protocol.ApiKeys;

/** WriteTxnMarkers, from a coordinator or from {@code kafka-transactions abort}. v2 names the protocol (KIP-1228). */
record WriteTxnMarkersApi(LocalMarkers markers)
        implements Api<WriteTxnMarkersRequestData, WriteTxnMarkersResponseData> {
    @Override
    public ApiSpec spec() {
        return new ApiSpec(ApiKeys.WRITE_TXN_MARKERS, 1, 2);
    }

    @Override
    public CompletableFuture<WriteTxnMarkersResponseData> handle(WriteTxnMarkersRequestData request, Call call) {
        return Futures.all(request.markers(), this::write).thenApply(new WriteTxnMarkersResponseData()::setMarkers);
    }

    private CompletableFuture<WritableTxnMarkerResult> write(WritableTxnMarker asked) {
        var marker = new TransactionMarker(
                new ProducerIdentity(asked.producerId(), asked.producerEpoch()),
                new Marker(
                        asked.transactionResult() ? Marker.Type.COMMIT : Marker.Type.ABORT, asked.coordinatorEpoch()),
                Protocol.ofLevel(asked.transactionVersion()));
        return Futures.all(asked.topics(), topic -> write(marker, topic))
                .thenApply(new WritableTxnMarkerResult().setProducerId(asked.producerId())::setTopics);
    }

    private CompletableFuture<WritableTxnMarkerTopicResult> write(
            TransactionMarker marker, WritableTxnMarkerTopic topic) {
        return Futures.all(
                        topic.partitionIndexes(),
                        index -> markers.write(marker, new PartitionName(topic.name(), index))
                                .thenApply(error -> new WritableTxnMarkerPartitionResult()
                                        .setPartitionIndex(index)
                                        .setErrorCode(error.code())))
                .thenApply(new WritableTxnMarkerTopicResult().setName(topic.name())::setPartitions);
    }
}
