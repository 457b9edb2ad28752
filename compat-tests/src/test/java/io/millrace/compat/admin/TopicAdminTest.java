package io.millrace.compat.admin;

import static io.millrace.compat.harness.Clients.uniqueName;
import static io.millrace.compat.harness.Patience.eventually;
import static io.millrace.compat.harness.Patience.get;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.compat.harness.Clients;
import io.millrace.compat.harness.Cluster;
import io.millrace.compat.harness.CompatTest;
import io.millrace.compat.harness.MillraceOnly;
import io.millrace.compat.harness.Slow;
import io.millrace.compat.harness.Topic;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry.ConfigSource;
import org.apache.kafka.clients.admin.CreatePartitionsOptions;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicaAssignmentException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TopicDeletionDisabledException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

@CompatTest
class TopicAdminTest {
    private static final short DEFAULT = -1;

    private final Clients clients;
    private final Admin admin;

    TopicAdminTest(Clients clients) {
        this.clients = clients;
        this.admin = clients.admin();
    }

    @Test
    void minusOneMeansTheDefaultsAndTheReplyHasThemAll() {
        String name = uniqueName("defaults");
        var created = admin.createTopics(
                List.of(new NewTopic(name, DEFAULT, DEFAULT).configs(Map.of("retention.ms", "5000"))));

        assertThat(get(created.numPartitions(name))).isEqualTo(1);
        assertThat(get(created.replicationFactor(name))).isEqualTo(1);
        Config settings = get(created.config(name));
        assertThat(settings.entries()).hasSize(37);
        assertThat(settings.get("retention.ms").source()).isEqualTo(ConfigSource.DYNAMIC_TOPIC_CONFIG);
        assertThat(settings.get("cleanup.policy").source()).isEqualTo(ConfigSource.DEFAULT_CONFIG);
    }

    static Stream<Arguments> badTopics() {
        return Stream.of(
                Arguments.of(new NewTopic("a/b", 1, DEFAULT), Errors.INVALID_TOPIC_EXCEPTION),
                Arguments.of(new NewTopic("..", 1, DEFAULT), Errors.INVALID_TOPIC_EXCEPTION),
                Arguments.of(new NewTopic("x".repeat(250), 1, DEFAULT), Errors.INVALID_TOPIC_EXCEPTION),
                Arguments.of(new NewTopic("bad", 0, DEFAULT), Errors.INVALID_PARTITIONS),
                Arguments.of(new NewTopic("bad", 1, (short) 0), Errors.INVALID_REPLICATION_FACTOR),
                Arguments.of(new NewTopic("bad", 1, (short) 3), Errors.INVALID_REPLICATION_FACTOR),
                Arguments.of(new NewTopic("bad", Map.of(0, List.of(9))), Errors.INVALID_REPLICA_ASSIGNMENT),
                Arguments.of(new NewTopic("bad", Map.of(0, List.of(1, 1))), Errors.INVALID_REPLICA_ASSIGNMENT),
                Arguments.of(new NewTopic("bad", Map.of(1, List.of(1))), Errors.INVALID_REPLICA_ASSIGNMENT),
                Arguments.of(
                        new NewTopic("bad", 1, DEFAULT).configs(Map.of("retention.hours", "1")), Errors.INVALID_CONFIG),
                Arguments.of(
                        new NewTopic("bad", 1, DEFAULT).configs(Map.of("retention.ms", "soon")), Errors.INVALID_CONFIG),
                Arguments.of(
                        new NewTopic("bad", 1, DEFAULT).configs(Map.of("remote.storage.enable", "true")),
                        Errors.INVALID_CONFIG));
    }

    @ParameterizedTest
    @MethodSource("badTopics")
    void aBadTopicIsRefusedAndTheOthersAreMade(NewTopic bad, Errors error) {
        String good = uniqueName("good");
        var results =
                admin.createTopics(List.of(bad, new NewTopic(good, 1, DEFAULT))).values();

        assertThatThrownBy(() -> get(results.get(bad.name())))
                .isInstanceOf(error.exception().getClass());
        eventually().untilAsserted(() -> assertThat(names()).contains(good).doesNotContain(bad.name()));
    }

    @Test
    void aNameIsTakenWhetherItIsSpeltWithDotsOrUnderscores() {
        String name = uniqueName("a.b_c");
        clients.createTopic(new NewTopic(name, 1, DEFAULT));

        assertThatThrownBy(() -> create(name, 1)).isInstanceOf(TopicExistsException.class);
        assertThatThrownBy(() -> create(name.replace("a.b_c", "a_b.c"), 1)).isInstanceOf(InvalidTopicException.class);
    }

    @Test
    void validatingChangesNothing() {
        Topic topic = clients.createTopic(1, Map.of());
        String name = uniqueName("validated");
        get(admin.createTopics(List.of(new NewTopic(name, 1, DEFAULT)), new CreateTopicsOptions().validateOnly(true))
                .all());
        get(admin.createPartitions(
                        Map.of(topic.name(), NewPartitions.increaseTo(2)),
                        new CreatePartitionsOptions().validateOnly(true))
                .all());

        assertThat(names()).doesNotContain(name);
        assertThat(clients.describe(topic.name()).partitions()).hasSize(1);
    }

    @Test
    void partitionsOnlyGrow() {
        Topic topic = clients.createTopic(2, Map.of());
        grow(topic.name(), NewPartitions.increaseTo(3));
        grow(topic.name(), NewPartitions.increaseTo(4, List.of(List.of(1))));

        eventually()
                .untilAsserted(() ->
                        assertThat(clients.describe(topic.name()).partitions()).hasSize(4));
        Topic grown = new Topic(topic.name(), topic.id(), 4);
        assertThat(clients.fill(grown, 8)).containsExactlyInAnyOrderElementsOf(clients.readValues(grown));
        assertThatThrownBy(() -> grow(topic.name(), NewPartitions.increaseTo(4)))
                .isInstanceOf(InvalidPartitionsException.class);
        assertThatThrownBy(() -> grow(topic.name(), NewPartitions.increaseTo(6, List.of(List.of(1)))))
                .isInstanceOf(InvalidReplicaAssignmentException.class);
        assertThatThrownBy(() -> grow("absent", NewPartitions.increaseTo(2)))
                .isInstanceOf(UnknownTopicOrPartitionException.class);
    }

    @Test
    void aTopicMadeAgainStartsEmpty() {
        Topic first = clients.createTopic(1, Map.of());
        clients.fill(first, 3);
        get(admin.deleteTopics(TopicCollection.ofTopicIds(List.of(first.id()))).all());
        Topic second = clients.createTopic(new NewTopic(first.name(), 1, DEFAULT));

        assertThat(second.id()).isNotEqualTo(first.id());
        eventually()
                .untilAsserted(
                        () -> assertThat(clients.endOffsets(second).values()).containsExactly(0L));
    }

    @Test
    void deletingWhatIsNotThereIsRefused() {
        assertThatThrownBy(() -> delete("absent")).isInstanceOf(UnknownTopicOrPartitionException.class);
        assertThatThrownBy(() -> get(admin.deleteTopics(TopicCollection.ofTopicIds(List.of(Uuid.randomUuid())))
                        .all()))
                .isInstanceOf(UnknownTopicIdException.class);
    }

    @Test
    void oneRequestMakesOrDeletesManyTopics() {
        List<String> many =
                IntStream.range(0, 150).mapToObj(n -> uniqueName("many")).toList();
        get(admin.createTopics(many.stream()
                        .map(name -> new NewTopic(name, 1, DEFAULT))
                        .toList())
                .all());
        eventually().untilAsserted(() -> assertThat(names()).containsAll(many));

        get(admin.deleteTopics(many).all());
        eventually().untilAsserted(() -> assertThat(names()).doesNotContainAnyElementsOf(many));
    }

    @Test
    @MillraceOnly("Kafka has other bounds, and its errors name no fix")
    void aRefusalNamesTheFix() {
        assertThatThrownBy(() -> create("huge", Integer.MAX_VALUE)).hasMessageContaining("1 to 100000 partitions");
        assertThatThrownBy(() -> clients.createTopic(1, Map.of("retention.hours", "1")))
                .hasMessageContaining("Did you mean retention.ms?");
        assertThatThrownBy(() -> clients.createTopic(1, Map.of("log.retention.hours", "1")))
                .hasMessageContaining("Did you mean retention.ms?");
    }

    @Test
    @MillraceOnly("Kafka lets an admin do this, which loses every group's offsets")
    void theOffsetsTopicCannotBeDeletedOrRepartitioned() {
        try (var consumer = clients.consumer(Map.of())) {
            assertThat(consumer.partitionsFor("__consumer_offsets")).hasSize(50);
        }
        assertThatThrownBy(() -> delete("__consumer_offsets")).isInstanceOf(InvalidRequestException.class);
        assertThatThrownBy(() -> grow("__consumer_offsets", NewPartitions.increaseTo(60)))
                .isInstanceOf(InvalidRequestException.class);
    }

    @Test
    @Slow
    void anOperatorCanTurnOffDeletionAndAutoCreation() {
        try (var cluster = Cluster.ofSize(1)
                        .set("delete.topic.enable", false)
                        .set("auto.create.topics.enable", false)
                        .start();
                var consumer = cluster.clients().consumer(Map.of())) {
            Topic topic = cluster.clients().createTopic(1, Map.of());
            assertThat(consumer.partitionsFor("wanted")).isEmpty();
            assertThatThrownBy(() -> get(cluster.clients()
                            .admin()
                            .deleteTopics(List.of(topic.name()))
                            .all()))
                    .isInstanceOf(TopicDeletionDisabledException.class);
            assertThat(get(cluster.clients().admin().listTopics().names())).containsExactly(topic.name());
        }
    }

    private void create(String name, int partitions) {
        get(admin.createTopics(List.of(new NewTopic(name, partitions, DEFAULT))).all());
    }

    private void grow(String name, NewPartitions partitions) {
        get(admin.createPartitions(Map.of(name, partitions)).all());
    }

    private void delete(String name) {
        get(admin.deleteTopics(List.of(name)).all());
    }

    private Set<String> names() {
        return get(admin.listTopics().names());
    }
}
