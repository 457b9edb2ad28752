package io.millrace.coordinator.metadata;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.coordinator.metadata.Registration.Intent;
import java.util.List;
import org.junit.jupiter.api.Test;

class PlacementTest {
    private final MetadataScenario cluster = new MetadataScenario();

    @Test
    void leadersAndReplicasAreEvenAndNoPartitionHasTwoInARack() {
        List<String> racks = List.of("a", "a", "b", "b", "c", "c");
        List<List<Integer>> placed = over(racks).spread(60, 3, 4);

        assertThat(placed)
                .allSatisfy(replicas ->
                        assertThat(replicas.stream().map(racks::get)).containsExactlyInAnyOrder("a", "b", "c"));
        assertThat(placed.stream()
                        .collect(groupingBy(replicas -> replicas.get(0), counting()))
                        .values())
                .containsOnly(10L);
        assertThat(placed.stream()
                        .flatMap(List::stream)
                        .collect(groupingBy(id -> id, counting()))
                        .values())
                .containsOnly(30L);
    }

    @Test
    void aFailedLeadersPartitionsGoToDifferentBrokers() {
        List<List<Integer>> placed = over(List.of("", "", "", "")).spread(12, 2, 0);

        assertThat(placed.stream().filter(replicas -> replicas.get(0) == 0).map(replicas -> replicas.get(1)))
                .containsExactlyInAnyOrder(1, 2, 3);
    }

    @Test
    void aBrokerThatIsDownComesLastAndOnlyWhenNeeded() {
        over(List.of("", "", ""));
        cluster.loseLeases(1);
        var placement = new Placement(cluster.image().brokers());

        assertThat(placement.spread(4, 2, 0))
                .allSatisfy(replicas -> assertThat(replicas).doesNotContain(1));
        assertThat(placement.spread(4, 3, 0))
                .allSatisfy(replicas -> assertThat(replicas).endsWith(1));
    }

    private Placement over(List<String> racks) {
        for (int nodeId = 0; nodeId < racks.size(); nodeId++) {
            Incarnation broker = cluster.incarnation(nodeId, racks.get(nodeId));
            cluster.register(broker, Intent.SERVING);
            cluster.write(draft -> draft.admit(broker));
        }
        return new Placement(cluster.image().brokers());
    }
}
