package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Patience.eventually;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.ShareRequests;
import io.millrace.compat.harness.Topic;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.common.message.AlterShareGroupOffsetsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** The share APIs' part of {@link SampleRequests}. Each sample has a group of its own. */
record ShareSamples(Broker broker, Topic topic) {
    void addTo(Map<ApiKeys, IntFunction<ApiMessage>> samples) {
        samples.put(ApiKeys.SHARE_GROUP_HEARTBEAT, version -> fresh().heartbeat("member", 0));
        samples.put(ApiKeys.SHARE_GROUP_DESCRIBE, version -> started().describe());
        samples.put(ApiKeys.SHARE_FETCH, version -> started().fetch(Clients.uniqueName("member"), 0, 1));
        // A session ends with its connection, so none can be made ready.
        samples.put(ApiKeys.SHARE_ACKNOWLEDGE, version -> fresh().acknowledge("member", 1, 0, 0, ShareRequests.ACCEPT));
        samples.put(ApiKeys.DESCRIBE_SHARE_GROUP_OFFSETS, version -> started().offsets());
        samples.put(ApiKeys.ALTER_SHARE_GROUP_OFFSETS, version -> fresh().reset(0));
        samples.put(ApiKeys.DELETE_SHARE_GROUP_OFFSETS, version -> started().deleteOffsets());
    }

    private ShareRequests fresh() {
        return new ShareRequests(Clients.uniqueName("group"), topic);
    }

    private ShareRequests started() {
        ShareRequests group = fresh();
        try (var client = broker.connect()) {
            eventually()
                    .until(() -> client.call(group.reset(0), 0, AlterShareGroupOffsetsResponseData.class)
                                    .errorCode()
                            == 0);
        }
        return group;
    }
}
