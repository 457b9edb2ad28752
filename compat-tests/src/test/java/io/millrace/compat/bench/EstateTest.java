package io.millrace.compat.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.compat.harness.Broker;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Requests;
import org.apache.kafka.common.message.FetchResponseData;
import org.junit.jupiter.api.Test;

@CompatTest
@MillraceOnly("Kafka keeps every segment open, and fills a reply by bytes alone")
class EstateTest {
    @Test
    void aFetchHoldsAThousandFilesAtMostAndTheOtherPartitionsComeNext() {
        try (Cluster cluster = Cluster.ofSize(1).start()) {
            Broker broker = cluster.broker(1);
            var estate = new Estate(cluster, 1_200);
            estate.writeToEach();
            try (var client = broker.connect()) {
                var reply = client.call(estate.fetchOfAll(), Requests.FETCH_VERSION, FetchResponseData.class);
                assertThat(reply.responses().stream().flatMap(topic -> topic.partitions().stream()))
                        .hasSize(1_200)
                        .filteredOn(partition -> partition.records().sizeInBytes() > 0)
                        .hasSize(1_000);
            }
            estate.readEach();
        }
    }
}
