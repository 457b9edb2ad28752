package io.millrace.compat.protocol;

import static io.millrace.compat.harness.Clients.uniqueName;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.RawProducer;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;

/** The transaction APIs' share of {@link SampleRequests}. */
record TransactionSamples(Broker broker, Topic topic) {
    void addTo(Map<ApiKeys, IntFunction<ApiMessage>> samples) {
        samples.put(ApiKeys.ADD_PARTITIONS_TO_TXN, version -> producer().addRequest(version, 0));
        samples.put(ApiKeys.ADD_OFFSETS_TO_TXN, version -> producer().addOffsetsRequest(uniqueName("group")));
        samples.put(ApiKeys.TXN_OFFSET_COMMIT, version -> commitOffset());
        samples.put(ApiKeys.END_TXN, version -> commit());
        samples.put(ApiKeys.WRITE_TXN_MARKERS, version -> producer().markerRequest(0));
        samples.put(ApiKeys.DESCRIBE_PRODUCERS, version -> describeProducers());
        samples.put(
                ApiKeys.DESCRIBE_TRANSACTIONS,
                version ->
                        new DescribeTransactionsRequestData().setTransactionalIds(List.of(producer().transactionalId)));
        samples.put(ApiKeys.LIST_TRANSACTIONS, version -> new ListTransactionsRequestData());
    }

    private RawProducer producer() {
        return RawProducer.started(broker, topic);
    }

    private ApiMessage commitOffset() {
        RawProducer producer = producer();
        String group = uniqueName("group");
        assertThat(producer.addOffsets(group, 4)).isEqualTo(Errors.NONE);
        // Once it has been taken, the group's coordinator has loaded.
        assertThat(producer.commitOffset(group, 0, 4)).isEqualTo(Errors.NONE);
        return producer.offsetRequest(group, 1);
    }

    private ApiMessage commit() {
        RawProducer producer = producer();
        assertThat(producer.add(3)).isEqualTo(Errors.NONE);
        return producer.commitRequest();
    }

    private ApiMessage describeProducers() {
        var request = new DescribeProducersRequestData();
        request.topics().add(new TopicRequest().setName(topic.name()).setPartitionIndexes(List.of(0)));
        return request;
    }
}
